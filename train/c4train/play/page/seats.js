// Who sits in a seat: the player that the state names or, where that one can't play, a stand-in.

import { PERSON, TUNING } from "./state.js";

export const NAMES = ["Red", "Blue"];
export const LEARNER = "learner";
const TUNABLE = "alphabeta";
const MOST_WEIGHT = 1000;
const LONGEST_LABEL = 22;

const isGuest = (offer) => offer.id.startsWith("guest-");
export const boardLabel = (board) => board.replace("x", " × ").replace("c", ", connect ");

// Runs differ at the end of their paths, so that is the part to keep.
export function shortLabel(offer) {
  if (offer.id === LEARNER || offer.label.length <= LONGEST_LABEL) return offer.label;
  return `…${offer.label.slice(1 - LONGEST_LABEL).replace(/^[^/\\]*(?=[/\\].{10})/, "")}`;
}

// A link names a guest by its spec, which means the same whatever else the server was started with.
export function nameInLinks(id, offers) {
  const offer = offers.players.find((player) => player.id === id);
  return offer && isGuest(offer) && offer.label !== PERSON && named(offer.label, offers) === offer ? offer.label : id;
}

function named(name, offers) {
  const { players } = offers;
  return players.find((offer) => offer.id === name) ?? players.find((offer) => offer.label === name);
}

export function usualOpponent(offers) {
  const [first] = offers.players;
  return first.id === TUNABLE ? offers.stand_in : nameInLinks(first.id, offers);
}

export function seated(index, { players, tunings, board }, offers) {
  if (players[index] === PERSON) return { id: PERSON, isBot: false, faults: {}, maker: { name: PERSON } };
  return bot(players[index], tunings[index], index, board, offers);
}

// The player that made a move, with its settings of that time. Null for a person, or one that this page doesn't have.
export function madeBy(ply, { makers, board }, offers) {
  const maker = makers[ply];
  const seat = maker && maker.name !== PERSON && bot(maker.name, maker.tuning, ply % 2, board, offers);
  return seat && !seat.notice && isReady(seat) ? { ...seat, seed: maker.seed } : null;
}

function bot(name, settings, index, board, offers) {
  const wanted = named(name, offers);
  const offer = wanted?.boards.includes(board) ? wanted : named(offers.stand_in, offers);
  const reason = wanted
    ? `${shortLabel(wanted)} doesn't play on ${boardLabel(board)}`
    : `${offers.lacks_player} “${name.slice(0, 80)}”`;
  const typed = Object.fromEntries(TUNING.map((key) => [key, settings[key] ?? String(offers.tuning[key])]));
  const isTunable = offer.id === TUNABLE;
  const tuning = Object.fromEntries(TUNING.map((key) => [key, Number(typed[key])]));
  return {
    id: offer.id,
    isBot: true,
    label: offer.id === LEARNER ? "Learner" : shortLabel(offer),
    about: [shortLabel(offer) !== offer.label && offer.label, offer.about].filter(Boolean).join(" "),
    claims: offer.claims[board],
    notice: offer === wanted ? "" : `${reason}, so ${offer.label} plays ${NAMES[index]}.`,
    typed: isTunable ? typed : null,
    faults: isTunable ? faultsIn(typed, offers.max_depth) : {},
    maker: { name: offer === wanted ? name : offer.id, tuning: settings },
    question: { player: offer.id, ...(isTunable && { tuning }) },
  };
}

export const isReady = (seat) => seat.isBot && Object.keys(seat.faults).length === 0;

function faultsIn(typed, mostDepth) {
  const faults = {};
  for (const [key, text] of Object.entries(typed)) {
    const value = text.trim() ? Number(text) : NaN;
    if (key === "depth" && !(Number.isInteger(value) && value >= 1 && value <= mostDepth)) {
      faults[key] = `Depth must be a whole number from 1 to ${mostDepth}.`;
    } else if (!(value >= 0 && value <= MOST_WEIGHT)) {
      faults[key] = `A run's worth must be from 0 to ${MOST_WEIGHT}.`;
    }
  }
  return faults;
}
