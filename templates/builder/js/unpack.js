/**
 * The bytes of a file that was gzipped and then written in base 64.
 * @param {string} text
 */
export async function unpack(text) {
  const packed = await (await fetch(`data:;base64,${text}`)).blob();
  return new Response(packed.stream().pipeThrough(new DecompressionStream("gzip"))).arrayBuffer();
}

/**
 * An address to import a module from. A page that was opened from disk can use no other kind.
 * @param {string} source
 */
export function moduleAddress(source) {
  return `data:text/javascript;charset=utf-8,${encodeURIComponent(source)}`;
}
