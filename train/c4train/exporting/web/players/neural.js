// A neural agent: it plays by its network's logits, or by the values of the next positions.

import { NETWORKS } from "./networks.js";
import { LEARNED, provenScore, rootValues } from "./outcomes.js";
import { EMPTY, has } from "./rules.js";

const LEAST_LOGIT = -30; // below the best one

export function neuralScores(position, form, arrays) {
  const outputs = (isMirrored) => NETWORKS[form.network](features(position, form, isMirrored), arrays, position);
  if (form.depth === 0) return ownScores(position, form, outputs(false));
  const valueOf = (isMirrored) => Math.tanh(outputs(isMirrored).at(-1));
  const value = () => (form.symmetric ? (valueOf(false) + valueOf(true)) / 2 : valueOf(false));
  if (form.is_unaided) return position.scored((column) => -position.after(column, value));
  const values = rootValues(position, (column) => position.after(column, () => (position.isFull() ? 0 : -value())));
  return values.map((value) => (Number.isFinite(value) && Math.abs(value) >= LEARNED ? provenScore(value) : value));
}

function ownScores(position, { mask, has_action_values }, outputs) {
  const allowed = (mask === "sensible" && (position.wins(position.side) || position.safe())) || position.open();
  const logits = position.scored((column) => (has(allowed, column) ? outputs[column] : -Infinity));
  const behind = logits.map((logit) => logit - Math.max(...logits));
  if (has_action_values)
    return behind.map((gap) => (gap === -Infinity ? gap : Math.tanh(outputs.at(-1) + Math.max(gap, LEAST_LOGIT))));
  const total = behind.reduce((sum, gap) => sum + Math.exp(gap), 0);
  return position.scored((column) => Math.exp(behind[column]) / total);
}

// Flat features go by columns from the bottom, with one number for the side to move. Planes go by rows from the top.
function features(position, { inputs, flat, size }, isMirrored) {
  const { columns, rows, stride } = position;
  const planes = planesOf(position, inputs);
  const numbers = new Float32Array(planes.length * columns * rows);
  planes.forEach((isSet, plane) => {
    for (let column = 0; column < columns; column++) {
      const x = isMirrored ? columns - 1 - column : column;
      for (let row = 0; row < rows; row++) {
        const place = flat ? x * rows + row : (rows - 1 - row) * columns + x;
        if (isSet(column * stride + row)) numbers[plane * columns * rows + place] = 1;
      }
    }
  });
  return flat ? numbers.subarray(0, size) : numbers;
}

// Each plane as a test of a cell.
function planesOf(position, inputs) {
  const { owners, side, stride } = position;
  const discs = (owner) => (cell) => owners[cell] === owner;
  if (inputs === "discs") return [discs(side), discs(1 - side)];
  const ofSide = (owner) => [
    discs(owner),
    (cell) => owners[cell] === EMPTY && position.completes(cell, owner),
    (cell) => owners[cell] === EMPTY && position.linesThrough[cell].some((line) => isNearThreat(position, line, owner)),
  ];
  const isPlayable = (cell) => cell === position.landing(Math.floor(cell / stride));
  return [isPlayable, ...ofSide(side), ...ofSide(1 - side), () => side === 1];
}

// An open row or diagonal that lacks at most two discs. On a board too narrow for those, the columns count.
function isNearThreat({ lines, counts, connect, columns, stride }, line, owner) {
  const isUpright = Math.floor(lines[line][0] / stride) === Math.floor(lines[line][1] / stride);
  const isNear = counts[2 * line + 1 - owner] === 0 && counts[2 * line + owner] >= connect - 2;
  return isNear && (!isUpright || columns < connect);
}
