// Marching squares.

/** The closed outlines of where heights[i][j], at xs[i] and ys[j], is below a level. */
function outlines(xs, ys, heights, level) {
  // Beyond the grid nothing is below the level, so that every outline closes.
  const below = (i, j) => heights[i]?.[j] < level;
  const crossing = ([i, j], [k, l]) => {
    const share = (level - heights[i][j]) / (heights[k]?.[l] - heights[i][j]);
    return share > 0 ? [xs[i] + share * (xs[k] - xs[i]), ys[j] + share * (ys[l] - ys[j])] : [xs[i], ys[j]];
  };
  const edge = ([i, j], [k, l]) => (i + k + 2) * 4096 + j + l + 2;
  const links = new Map();
  for (let i = -1; i < xs.length; i++) {
    for (let j = -1; j < ys.length; j++) {
      const count = below(i, j) + below(i + 1, j) + below(i + 1, j + 1) + below(i, j + 1);
      if (count % 4 === 0) continue;
      const corners = [[i, j], [i + 1, j], [i + 1, j + 1], [i, j + 1]];
      const corner = (index) => corners[index % 4];
      for (let out = 0; out < 4; out++) {
        if (!below(...corner(out)) || below(...corner(out + 1))) continue;
        let back = out + 1;
        while (!below(...corner(back + 1))) back++;
        const point = crossing(corner(out), corner(out + 1));
        links.set(edge(corner(out), corner(out + 1)), { point, next: edge(corner(back), corner(back + 1)) });
      }
    }
  }
  const rings = [];
  for (let [key] of links) {
    const ring = [];
    for (let link; (link = links.get(key)); key = link.next) {
      ring.push(link.point);
      links.delete(key);
    }
    rings.push([...ring, ring[0]]);
  }
  return rings;
}
