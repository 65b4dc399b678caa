// What the page and the worker tell each other. gdsheet/builder/exchange.py has the same shapes.

export type Task = "lesson" | "homework" | "marking";
export type Options = Record<string, string | boolean | string[]>;

export interface Request {
  task: Task;
  lang: string;
  source?: string | null;
  is_pasted?: boolean;
  options?: Options;
  own?: Options;
  files?: Record<string, string[]>;
}

export interface Job {
  request: Request;
  contents: Record<string, Blob>; // by path
}

export interface Reply {
  progress?: [string, number];
  parts?: Record<string, string>;
  files?: string[];
  preview?: string;
  chosen?: Record<string, string>;
  contents?: Record<string, Uint8Array<ArrayBuffer>>; // of `files`, added by the worker
}

export type News = { reply: Reply } | { idle: true } | { crash: string };
