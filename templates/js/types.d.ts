// What gdsheet/page/scripts/printed.py hands to the playground.

/** A place in a scope, which holds one quantity of the program. */
export type Slot = number;
export type Numbers = ArrayLike<number> & Iterable<number>;
export type Value = number | Numbers | Numbers[];
export type Given = [Slot, Value][];
/** Equations in order, each by its place in `Job.equations`. */
export type Part = number[];
export type ByScale<T> = Record<string, T>;
export type ByVariant<T> = Record<string, Record<string, T>>;
/** With the schedule on or off, and then by name. */
export type ByOptimizer<T> = Record<string, Record<string, T>>;
export type Choice = "optimizer" | "scale" | "total" | "l2_penalty" | "schedule" | "sign";
export type Point = [x: number, y: number];
/** The steps from `start` up to `stop`, whose cells stand at even distances down a column. */
export type Stretch = [start: number, stop: number, column: string, top: number, stride: number, rows: number];

export interface State {
  rate: number;
  optimizer: string;
  scale: string;
  total: string;
  /** One of the strengths on offer, or nothing if there is no penalty. */
  l2_penalty: string;
  schedule: string;
  sign: string;
  dials: Record<string, number>;
  x: string;
  y: string;
  step: number;
  /** The row to work through, from 1. With 0 it is chosen from the step's rows. */
  row: number;
  start: number[];
}

export interface ModelParts {
  constants: Given;
  columns: Slot[];
  scale: Part;
  unpack: Part;
  loss: Part;
  fit: Part;
  slopes: Part;
  evidence: Part;
  verdicts: ByOptimizer<{ equations: Part; keys: string[]; numerals: Record<string, Slot[]> }>;
}

export interface Optimizer {
  label: string;
  explanation: string;
  dials: string[];
  carried: Slot[];
  opening: Part;
  update: Part;
  closing: Part;
}

/** A constant that may take any value from 0 to just below `high`. */
export interface Dial {
  name: string;
  slot: Slot;
  label: string;
  meaning: string;
  complaint: string;
  hasZero: boolean;
  high: number;
  /** Whether it is in use whatever the optimiser. */
  always: boolean;
}

export interface Contender {
  optimizer: string;
  rate: number;
  name: string;
  style: string;
  swatch: string;
}

type SlotName =
  | "row" | "one" | "each" | "parameters" | "start" | "next" | "rate" | "loss" | "gradient"
  | "losses" | "path" | "gradients" | "steps" | "fit" | "testLoss" | "testLosses"
  | "lastStep" | "finalMark" | "case" | "limit" | "lowest";

export interface Job {
  defaults: State;
  slots: Record<SlotName, Slot>;
  steps: number;
  /** With mini-batches, the steps at which the loss is taken over all rows. */
  marks: number[] | null;
  /** Which of the steps, and of the marks, are drawn. */
  drawn: Record<"steps" | "marks", number[]>;
  batches: number[][];
  /** The table has so many training rows, and then the test rows. */
  rows: number;
  testRows: number;
  tellingRow: number;
  sampled: boolean;
  table: [Slot, number[]][];
  names: string[];
  parameterSlots: Slot[];
  /** Whether the parameters are few enough for the arithmetic to show every one. */
  followsAll: boolean;
  models: ByVariant<ModelParts>;
  optimizers: ByOptimizer<Optimizer>;
  dials: Dial[];
  choices: Record<Choice, string[]>;
  contenders: Contender[];
  wrongSign: Part;
  words: Record<string, string>;
  verdicts: Record<string, [pieces: string[], diverged: boolean]>;
  equations: ((slots: Value[]) => void)[];
}

export interface Axis {
  /** HTML: by itself, and shortened to stand beside a power of ten. */
  titles: string[];
  low: number;
  high: number;
  whole?: boolean;
  /** Its values are then exponents of 10. */
  log?: boolean;
}

/** One equation. `label` and `formula` are MathML, and `blanks` has {slot} where each number goes. */
export interface Line {
  label: string;
  formula?: string;
  slot: Slot;
  blanks: string;
  cells?: Stretch[];
}
