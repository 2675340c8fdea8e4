// Requests wait in the browser's storage until the server has them, so a reload or an outage loses none.
// They are sent in order, and each is harmless if it arrives twice.
import { call } from "./api.js";

const RETRY_MS = 2000;

export class Outbox {
  #sending = null;
  #lastStamp = 0;

  constructor(account, { onChange, onRefusal }) {
    this.prefix = `skysift-outbox:${account}:`;
    Object.assign(this, { account, onChange, onRefusal });
  }

  // One entry for each request, so that two tabs never overwrite each other's.
  get waiting() {
    return Object.keys(localStorage).filter((key) => key.startsWith(this.prefix)).sort();
  }

  add(url, body) {
    this.#lastStamp = Math.max(Date.now(), this.#lastStamp + 1);
    localStorage.setItem(`${this.prefix}${this.#lastStamp}:${Math.random()}`, JSON.stringify({ url, body }));
    this.onChange();
    this.send();
  }

  send() {
    this.#sending ??= this.#drain().finally(() => (this.#sending = null));
    return this.#sending;
  }

  async #drain() {
    for (let key; (key = this.waiting[0]); ) {
      const request = JSON.parse(localStorage.getItem(key));
      try {
        if (request) await call(request.url, request.body, { "X-Account": this.account });
      } catch (error) {
        if (!error.isFinal) {
          this.onChange(error);
          await new Promise((resume) => setTimeout(resume, RETRY_MS));
          continue;
        }
        this.onRefusal(error);
      }
      localStorage.removeItem(key);
      this.onChange();
    }
  }
}
