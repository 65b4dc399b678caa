// The module that gdsheet/page/scripts/modules.py prints from gdsheet/page/views/geometry.py, which explains each name.

type Pair = [number, number];

export const DIGITS: number, SMALLEST: number, LARGEST: number;
export const WIDTH: number, HEIGHT: number, LEFT: number, TOP: number, INNER_WIDTH: number, INNER_HEIGHT: number;
export const GRID: number, BEADS: number, TANGENT: number, RIM: number;
export const ARROWS: string[], RINGS: number[], CIRCLE: Pair[];

export function ticks(
  low: number, high: number, least: number,
): [stride: number, first: number, last: number, origin: number, power: number];
export function pixels(across: number, up: number): Pair;
export function pinned(x: number, y: number): [x: number, y: number, arrow: number];
export function heights(first: number, lowest: number, highest: number): Pair;
export function valley(lowest: number, rim: number, highest: number): Pair;
export function hop(x: number, y: number, toX: number, toY: number): Pair;
export function exponent(first: number, gap: number): [number];
export function exponents(first: number, lowest: number, highest: number): Pair;
export function stretched(
  low: number, high: number, firstLow: number, firstHigh: number, nowLow: number, nowHigh: number,
): Pair;
export function halves(reachX: number, reachY: number, unitX: number, unitY: number): [number, number, alike: number];
export function ellipse(right: number, top: number, corner: number, share: number, x: number, y: number): Pair;
export function thickness(size: number, largest: number): [number];
export function finished(loss: number, first: number, floor: number, times: number): [number];
