// Adds up the reports of an import, and shows them.
const $ = (id) => document.getElementById(id);
const MAX_LISTED = 200;
const FACTS = ["path", "outcome", "sample", "label", "time", "time_source", "remark"];
const element = (tag, textContent, className = "") => Object.assign(document.createElement(tag), { textContent, className });

export const plural = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

// A spreadsheet would run a cell that begins like a formula.
const cell = (text = "") => `"${text.replace(/^(?=\s*[=+\-@])/, "'").replaceAll('"', '""')}"`;

export class Report {
  total = { imported: 0, duplicates: 0, labelled: 0 };
  notes = new Map();
  rejected = [];
  files = [];
  sent = 0;

  constructor(count) {
    Object.assign($("progress"), { value: 0, max: count });
    $("each").hidden = $("download").hidden = true;
    this.show("Importing:");
  }

  done(reports, count) {
    for (const report of reports) {
      for (const name in this.total) this.total[name] += report[name];
      for (const [note, files] of Object.entries(report.notes)) this.notes.set(note, (this.notes.get(note) ?? 0) + files);
      this.rejected = this.rejected.concat(report.rejected);
      this.files = this.files.concat(report.files);
    }
    $("progress").value = this.sent += count;
    this.show("Importing:");
  }

  within(fraction, stage) {
    $("progress").value = this.sent + fraction;
    $("summary").textContent = stage;
  }

  waiting(why) {
    Object.assign($("failure"), { textContent: why, hidden: !why });
  }

  show(heading) {
    const { imported, labelled, duplicates } = this.total;
    $("summary").textContent = `${heading} ${plural(imported, "image")}`;
    $("remarks").replaceChildren(
      element("li", `${plural(labelled, "label")} from folders, ${plural(duplicates, "duplicate")} passed over, and ${plural(this.rejected.length, "file")} refused.`),
      ...[...this.notes].slice(0, MAX_LISTED).map(([note, count]) => element("li", `${plural(count, "file")}: ${note}`)),
      ...this.rejected.slice(0, MAX_LISTED).map(({ path, reason }) => element("li", `Refused ${path}: ${reason}`, "bad")),
    );
  }

  finish(heading) {
    this.show(heading);
    const rows = this.files.slice(0, MAX_LISTED).map((facts) => {
      const row = document.createElement("tr");
      row.append(...["path", "outcome", "label", "time", "time_source"].map((name) => element("td", facts[name])));
      return row;
    });
    $("each").querySelector("tbody").replaceChildren(...rows);
    $("more").hidden = this.files.length <= MAX_LISTED;
    const lines = [FACTS.join(), ...this.files.map((facts) => FACTS.map((name) => cell(facts[name])).join())];
    $("download").href = URL.createObjectURL(new Blob(["\ufeff", lines.join("\r\n"), "\r\n"], { type: "text/csv" }));
    $("each").hidden = $("download").hidden = !this.files.length;
  }
}
