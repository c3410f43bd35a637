/** What Falter adds to the Language Server Protocol. */

import type { Position, Range } from "vscode-languageclient";

/** Runs a server command. Resolves to undefined if it failed, which the user has been told. */
export type Execute = <T>(command: string, argument: object) => Promise<T | undefined>;

export interface Target {
  uri: string;
  position: Position;
  range?: Range;
  hint?: string;
  /** A line of the model's to go on from. */
  opening?: string;
  /** Of code that could not be placed. */
  id?: number;
}

export interface Candidate {
  id: string | number;
  range: Range;
  newText: string;
  /** The whole document, with this candidate applied. */
  text: string;
  summary: string;
  /** The evidence for it and against it, as sentences. */
  grounds: string[];
  isBetter: boolean;
  /** It was written for the hint, and fails no more than the present code. */
  followsHint: boolean;
}

export interface Preview {
  candidates: Candidate[];
  /** Why there is no candidate, or none that is better. */
  message?: string;
}

export interface StatusParams {
  state: "loading" | "writing" | "reading" | "ready" | "failed";
  message?: string;
}

/** A message, and a button that runs a command. */
export interface OfferParams {
  message: string;
  title: string;
  command: string;
  argument: object;
}

export interface StreamParams {
  uri: string;
  /** What the text will replace. */
  range: Range;
  /** The whole replacement so far. */
  text: string;
  done: boolean;
}

export interface PageParams {
  id: number;
  uri: string;
  title: string;
  html: string;
}

export interface HeatParams {
  uri: string;
  tokens: { range: Range; heat: number }[];
}
