// The arrays that the file holds, and tables of positions among them.

const TYPES = {
  int8: Int8Array,
  uint8: Uint8Array,
  int16: Int16Array,
  int32: Int32Array,
  float32: Float32Array,
  float64: Float64Array,
};

// `text` is the arrays' bytes, gzipped and in base64. `layout` gives each one's type, first byte and length.
export async function unpacked(text, layout) {
  // In a page that is opened from disk, WebKit can't read a Blob.
  const stream = new Response(bytesOf(text)).body.pipeThrough(new DecompressionStream("gzip"));
  const buffer = await new Response(stream).arrayBuffer();
  return Object.fromEntries(
    Object.entries(layout).map(([name, [type, start, length]]) => [name, new TYPES[type](buffer, start, length)]),
  );
}

function bytesOf(text) {
  const characters = atob(text);
  const bytes = new Uint8Array(characters.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = characters.charCodeAt(i);
  return bytes;
}

// The value that belongs to a key, or undefined. `keys` are in rising order, each as its bytes from the highest down.
export function lookUp(keys, values, key) {
  const width = keys.length / values.length;
  let [low, high] = [0, values.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    const found = keys
      .subarray(middle * width, (middle + 1) * width)
      .reduce((sum, byte) => 256n * sum + BigInt(byte), 0n);
    if (found === key) return values[middle];
    if (found < key) low = middle + 1;
    else high = middle;
  }
  return undefined;
}
