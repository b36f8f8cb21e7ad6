// What both searches share. A subclass has `value(depth, alpha, beta)`, for the side to move.

export class Negamax {
  constructor(position, network) {
    this.position = position;
    this.network = network;
  }

  moveValue(column, depth, alpha, beta) {
    this.position.play(column);
    const value = 0 - this.value(depth, -beta, -alpha);
    this.position.undo();
    return value;
  }
}
