// The built-in networks, on the arrays of their `state_dict`. Each gives a logit for every column, and then the value.

const EPSILON = 1e-5; // PyTorch's, in both kinds of normalisation

export const NETWORKS = { gated, mlp, conv };

const relu = (values) => values.map((value) => Math.max(value, 0));
const plus = (values, others) => values.map((value, i) => value + others[i]);

function gated(inputs, arrays) {
  const products = (values, name) => {
    const [left, right] = ["left", "right"].map((part) => relu(dense(values, arrays, `${name}.${part}`)));
    return left.map((value, i) => value * right[i]);
  };
  return flat(inputs, arrays, products, 2);
}

function mlp(inputs, arrays) {
  return flat(inputs, arrays, (values, name) => relu(dense(values, arrays, name)), 3);
}

// `units` is the first layer and the inner one of each block. `last` numbers a block's last layer.
function flat(inputs, arrays, units, last) {
  let hidden = units(inputs, "entry");
  for (let block = 0; `blocks.${block}.0.weight` in arrays; block++) {
    const name = `blocks.${block}`;
    const inner = units(layerNorm(hidden, arrays, `${name}.0`), `${name}.1`);
    hidden = plus(hidden, dense(inner, arrays, `${name}.${last}`));
  }
  return dense(hidden, arrays, "head");
}

function conv(inputs, arrays, board) {
  const layer = (planes, name) => batchNorm(convolution(planes, arrays, name, board), arrays, `${name}.1`);
  let hidden = relu(layer(inputs, "entry"));
  for (let block = 0; `blocks.${block}.0.0.weight` in arrays; block++)
    hidden = relu(plus(hidden, layer(relu(layer(hidden, `blocks.${block}.0`)), `blocks.${block}.2`)));
  return dense(relu(dense(relu(layer(hidden, "head.0")), arrays, "head.3")), arrays, "head.5");
}

function dot(weights, start, values) {
  let sum = 0;
  for (let i = 0; i < values.length; i++) sum += weights[start + i] * values[i];
  return sum;
}

function dense(inputs, arrays, name) {
  const weights = arrays[`${name}.weight`];
  return arrays[`${name}.bias`].map((bias, unit) => bias + dot(weights, unit * inputs.length, inputs));
}

function layerNorm(values, arrays, name) {
  const mean = values.reduce((sum, value) => sum + value, 0) / values.length;
  const spread = Math.sqrt(values.reduce((sum, value) => sum + (value - mean) ** 2, 0) / values.length + EPSILON);
  const [weights, biases] = [arrays[`${name}.weight`], arrays[`${name}.bias`]];
  return values.map((value, i) => ((value - mean) / spread) * weights[i] + biases[i]);
}

function batchNorm(planes, arrays, name) {
  const [weights, biases, means, variances] = ["weight", "bias", "running_mean", "running_var"].map(
    (part) => arrays[`${name}.${part}`],
  );
  const cells = planes.length / weights.length;
  return planes.map((value, i) => {
    const channel = Math.floor(i / cells);
    return ((value - means[channel]) / Math.sqrt(variances[channel] + EPSILON)) * weights[channel] + biases[channel];
  });
}

// Square, with no bias, and padded with zeros.
function convolution(planes, arrays, name, { columns, rows }) {
  const [weights, channels, cells] = [arrays[`${name}.0.weight`], arrays[`${name}.1.weight`].length, columns * rows];
  const patch = new Float32Array(weights.length / channels); // the inputs round one cell
  const reach = Math.sqrt(patch.length / (planes.length / cells)) >> 1;
  const outputs = new Float32Array(channels * cells);
  for (let cell = 0; cell < cells; cell++) {
    const [row, column] = [Math.floor(cell / columns), cell % columns];
    for (let start = 0, filled = 0; start < planes.length; start += cells)
      for (let y = row - reach; y <= row + reach; y++)
        for (let x = column - reach; x <= column + reach; x++)
          patch[filled++] = y >= 0 && y < rows && x >= 0 && x < columns ? planes[start + y * columns + x] : 0;
    for (let channel = 0; channel < channels; channel++)
      outputs[channel * cells + cell] = dot(weights, channel * patch.length, patch);
  }
  return outputs;
}
