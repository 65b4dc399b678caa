import { all, one } from "./elements.js";
import { moduleAddress } from "./unpack.js";

/** @import { Job, News, Reply, Task } from "./exchange.d.ts" */

/**
 * @typedef {object} Listener
 * @property {(task: Task, reply: Reply) => void} reply  never that of a job which a newer one has replaced
 * @property {(task: Task, reason: string) => void} crash
 * @property {() => void} change  of `state`
 */

/** The worker, and the jobs that wait for it: the newest of each task. */
export class Engine {
  /** @type {Worker | undefined} */
  #worker;
  #isReady = false;
  /** @type {{ job: Job, isWanted: boolean } | undefined} */
  #running;
  /** @type {Map<Task, Job>} */
  #waiting = new Map();

  /** @param {Listener} listener */
  constructor(listener) {
    this.listener = listener;
  }

  get state() {
    return this.#running ? "working" : this.#waiting.size ? "starting" : "idle";
  }

  start() {
    this.#worker?.terminate();
    this.#isReady = false;
    this.#running = undefined;
    const worker = new Worker(moduleAddress(one("#worker").textContent), { type: "module" });
    const hear = (/** @type {News} */ news) => worker === this.#worker && this.#hear(news);
    worker.addEventListener("message", ({ data }) => hear(data));
    worker.addEventListener("error", (event) => hear({ crash: event.message ?? "" }));
    const cargo = all("[data-cargo]", HTMLScriptElement).map((file) => [file.dataset.cargo, file.text]);
    worker.postMessage(Object.fromEntries(cargo));
    this.#worker = worker;
  }

  /** @param {Job} job */
  run(job) {
    this.forget(job.request.task);
    this.#waiting.set(job.request.task, job);
    if (!this.#worker && document.readyState !== "loading") this.start();
    this.#next();
  }

  /** @param {Task} task */
  forget(task) {
    this.#waiting.delete(task);
    if (this.#running?.job.request.task === task) this.#running.isWanted = false;
  }

  /** Python cannot be interrupted, so its worker is replaced. Gives the job, if it was still wanted. */
  cancel() {
    const ended = this.#running;
    this.start();
    return ended?.isWanted ? ended.job : undefined;
  }

  /** @param {News} news */
  #hear(news) {
    if ("reply" in news) {
      if (this.#running?.isWanted) this.listener.reply(this.#running.job.request.task, news.reply);
      return;
    }
    if ("idle" in news) {
      this.#isReady = true;
      this.#running = undefined;
    } else if (this.#isReady) {
      const job = this.cancel();
      if (job) this.listener.crash(job.request.task, news.crash);
    } else {
      // It could not start. The next job tries again.
      this.#worker?.terminate();
      this.#worker = undefined;
      for (const task of this.#waiting.keys()) this.listener.crash(task, news.crash);
      this.#waiting.clear();
    }
    this.#next();
  }

  #next() {
    const [job] = this.#waiting.values();
    if (job && this.#isReady && !this.#running) {
      this.#waiting.delete(job.request.task);
      this.#running = { job, isWanted: true };
      this.#worker?.postMessage(job);
    }
    this.listener.change();
  }
}
