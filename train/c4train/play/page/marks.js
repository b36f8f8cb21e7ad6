// How a move is written: as a digit from 1 or, on more than nine columns, as a letter. Columns count from 0 here.

const [DIGITS, LETTERS] = ["123456789", "abcdefghijkl"];

export const columnMarks = (columns) => (columns > DIGITS.length ? LETTERS : DIGITS).slice(0, columns);

// -1 for anything that is no mark. The two kinds have no character in common, so it needs no board.
export const columnOf = (mark) => Math.max(DIGITS.indexOf(mark), LETTERS.indexOf(mark));
