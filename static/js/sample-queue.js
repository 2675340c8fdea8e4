// The pictures to label, fetched a page at a time and loaded ahead of need.
import { call } from "./api.js";

const LOADED_AHEAD = 4;
const FETCH_WHEN_LEFT = 20;

export class SampleQueue {
  samples = [];
  isComplete = false;
  #fetching = null;
  #loaded = new Map();

  constructor(url, filter, after) {
    Object.assign(this, { url, filter, after });
  }

  // The sample at `index` with its decoded picture, or null past the end.
  async get(index) {
    if (!this.isComplete && this.samples.length - index < FETCH_WHEN_LEFT) {
      this.#fetching ??= this.#fetch().finally(() => (this.#fetching = null));
      if (index >= this.samples.length) await this.#fetching;
      else this.#fetching.catch(() => {});
    }
    const near = this.samples.slice(Math.max(index - 1, 0), index + LOADED_AHEAD + 1);
    this.#loaded = new Map(near.map((sample) => [sample, this.#loaded.get(sample) ?? this.#load(sample)]));
    const sample = this.samples[index];
    return sample ? { sample, picture: await this.#loaded.get(sample) } : null;
  }

  async #fetch() {
    const page = await call(`${this.url}?${new URLSearchParams({ ...this.filter, after: this.after })}`);
    this.samples.push(...page.results);
    this.after = page.results.at(-1)?.id ?? this.after;
    this.isComplete = !page.next;
  }

  // A picture that fails is null, and is asked for again next time.
  async #load(sample) {
    const picture = Object.assign(new Image(), { src: sample.image, alt: sample.path, id: "picture" });
    try {
      await picture.decode();
      return picture;
    } catch {
      this.#loaded.delete(sample);
      return null;
    }
  }
}
