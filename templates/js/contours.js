// Marching squares.

/** @import { Point } from "./types.js" */

/**
 * The closed outlines of where heights[i][j], at xs[i] and ys[j], is below a level.
 * @param {number[]} xs
 * @param {number[]} ys
 * @param {number[][]} heights
 * @param {number} level
 */
export function outlines(xs, ys, heights, level) {
  // Beyond the grid nothing is below the level, so that every outline closes.
  /** @type {(i: number, j: number) => boolean} */
  const below = (i, j) => heights[i]?.[j] < level;
  /** @type {(inside: Point, outside: Point) => Point} */
  const crossing = ([i, j], [k, l]) => {
    const share = (level - heights[i][j]) / (heights[k]?.[l] - heights[i][j]);
    return share > 0 ? [xs[i] + share * (xs[k] - xs[i]), ys[j] + share * (ys[l] - ys[j])] : [xs[i], ys[j]];
  };
  /** @type {(one: Point, other: Point) => number} */
  const edge = ([i, j], [k, l]) => (i + k + 2) * 4096 + j + l + 2;

  /** @type {Map<number, { point: Point, next: number }>} */
  const links = new Map();
  /** @type {(i: number, j: number) => void} */
  const linkAcross = (i, j) => {
    /** @type {Point[]} */
    const corners = [[i, j], [i + 1, j], [i + 1, j + 1], [i, j + 1]];
    const corner = (/** @type {number} */ index) => corners[index % 4];
    for (let out = 0; out < 4; out++) {
      if (!below(...corner(out)) || below(...corner(out + 1))) continue;
      let back = out + 1;
      while (!below(...corner(back + 1))) back++;
      const point = crossing(corner(out), corner(out + 1));
      links.set(edge(corner(out), corner(out + 1)), { point, next: edge(corner(back), corner(back + 1)) });
    }
  };
  for (let i = -1; i < xs.length; i++) {
    for (let j = -1; j < ys.length; j++) {
      if ((+below(i, j) + +below(i + 1, j) + +below(i + 1, j + 1) + +below(i, j + 1)) % 4) linkAcross(i, j);
    }
  }
  return rings(links);
}

/** @param {Map<number, { point: Point, next: number }>} links */
function rings(links) {
  const found = [];
  for (let [key] of links) {
    const ring = [];
    for (let link = links.get(key); link; link = links.get(key)) {
      ring.push(link.point);
      links.delete(key);
      key = link.next;
    }
    found.push([...ring, ring[0]]);
  }
  return found;
}
