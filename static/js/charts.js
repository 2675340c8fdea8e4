// Draws the figures that the server describes, in the page's colours.
const dark = matchMedia("(prefers-color-scheme: dark)");
const config = {
  responsive: true,
  displaylogo: false,
  modeBarButtons: [["zoom2d", "pan2d", "resetScale2d", "toImage"]],
  doubleClick: "reset",
};

// Plotly is large, so it is loaded only when there is a chart to draw.
let loading = null;
function loadPlotly() {
  const src = document.querySelector("[data-plotly]").dataset.plotly;
  return (loading ??= new Promise((onload, onerror) => {
    document.head.append(Object.assign(document.createElement("script"), { src, onload, onerror }));
  }));
}

function template() {
  const token = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
  const lines = { gridcolor: token("line"), linecolor: token("line"), zeroline: false };
  const axis = { ...lines, automargin: true, ticks: "", ticklabelstandoff: 5, title: { standoff: 10 } };
  const clear = "rgba(0,0,0,0)";
  return {
    layout: {
      font: { family: token("font"), color: token("text"), size: 12 },
      paper_bgcolor: clear,
      plot_bgcolor: clear,
      margin: { l: 10, r: 10, t: 30, b: 10 },
      legend: { orientation: "h", x: 0.5, xanchor: "center", y: 1.02, yanchor: "bottom" },
      modebar: { bgcolor: clear, color: token("muted"), activecolor: token("accent") },
      hovermode: "closest",
      xaxis: { ...axis, rangeselector: { bgcolor: token("sunken"), activecolor: token("line") } },
      yaxis: axis,
    },
  };
}

// Pictures keep their shape, so their chart's height follows its width.
function height(chart, { meta, margin, height }) {
  if (!meta?.aspect) return height;
  return Math.min((chart.clientWidth - margin.l - margin.r) / meta.aspect + margin.t + margin.b, innerHeight * 0.85);
}

// On a phone, a colour bar beside pictures would take a third of their width.
function makeRoom(chart, layout) {
  if (!layout.meta?.aspect || !layout.coloraxis || chart.clientWidth > 480) return;
  const bar = layout.coloraxis.colorbar;
  Object.assign(bar, { orientation: "h", y: 0, yanchor: "top", title: { ...bar.title, side: "bottom" } });
  Object.assign(layout.margin, { r: 0, b: 80 });
  layout.grid.ygap = 0.18;
}

const sourceOf = (chart) => document.getElementById(`${chart.id}-data`).textContent;

async function draw(chart) {
  await loadPlotly();
  const { data, layout } = JSON.parse((chart.source = sourceOf(chart)));
  makeRoom(chart, layout);
  const isNew = !chart.data;
  const sized = { ...layout, height: height(chart, layout), template: template(), uirevision: "kept" };
  chart.style.height = `${sized.height}px`;
  await Plotly.react(chart, data, sized, { ...config, displayModeBar: layout.yaxis?.fixedrange ? false : "hover" });
  chart.dispatchEvent(new CustomEvent("drawn", { bubbles: true, detail: { isNew } }));
  if (!isNew) return;
  const address = (event) => event.points[0].customdata;
  // A page that can show the point without leaving cancels "follow".
  const follow = (detail) => chart.dispatchEvent(new CustomEvent("follow", { bubbles: true, cancelable: true, detail }));
  chart.on("plotly_click", (event) => address(event) && follow(address(event)) && location.assign(address(event)));
  chart.on("plotly_hover", (event) => chart.classList.toggle("pointing", Boolean(address(event))));
  chart.on("plotly_unhover", () => chart.classList.remove("pointing"));
}

const drawAll = () => document.querySelectorAll(".chart").forEach(draw);
drawAll();
document.addEventListener("htmx:afterSettle", () => [...document.querySelectorAll(".chart")].filter((one) => one.source !== sourceOf(one)).forEach(draw));
dark.addEventListener("change", drawAll);
addEventListener("resize", drawAll);
