import { UserError } from '../../platform/user-error.ts';
import { didYouMean } from '../../text/near-miss.ts';
import { quoted } from '../../text/plain.ts';

const MOST_NAMED = 12;

export interface Offer {
  id: string;
  name: string;
  /** What helps to choose, such as a flavor's size. */
  detail?: string;
}

export interface Question<T extends Offer = Offer> {
  noun: string;
  /** The flag that answers it. */
  flag: string;
  offers: readonly T[];
}

/** A person at a terminal. Without one, flags must say all that cannot be inferred. */
export interface Asker {
  /** An empty answer is undefined. It asks again while `read` throws a UserError. */
  ask<T>(prompt: string, read: (answer: string | undefined) => T | Promise<T>): Promise<T>;
  askHidden(prompt: string): Promise<string>;
  list(title: string, offers: readonly Offer[]): void;
}

/** By id, or by a name that only one has. */
export function offerNamed<T extends Offer>({ noun, offers }: Question<T>, typed: string): T {
  const byName = offers.filter(({ name }) => name === typed);
  const [match, another] = byName.length > 0 ? byName : offers.filter(({ id }) => id === typed);
  if (another)
    throw new UserError(`${byName.length} ${noun}s are named ${quoted(typed)}. Give an id: ${idsOf(byName)}.`);
  if (match) return match;
  const names = offers.map(({ name }) => name);
  const hint = didYouMean(typed, names) || (offers.length > 0 ? ` Choose from ${namesOf(offers)}.` : '');
  throw new UserError(`There is no ${noun} ${quoted(typed)}.${hint}`);
}

/** The flag's, or the only one, or the person's. */
export async function chooseOne<T extends Offer>(question: Question<T>, typed?: string, asker?: Asker): Promise<T> {
  const { noun, flag, offers } = question;
  if (typed !== undefined) return offerNamed(question, typed);
  const [first, second] = offers;
  if (!first) throw new UserError(`There is no ${noun} to choose from.`);
  if (!second) return first;
  if (!asker) throw new UserError(`Pass ${flag}, with one of ${namesOf(offers)}.`);
  asker.list(`Which ${noun}?`, offers);
  return asker.ask('Number or name', (answer) => {
    if (answer === undefined) throw new UserError(`Give a number from 1 to ${offers.length}, or a name.`);
    return offerAnswered(question, answer);
  });
}

/** Never inferred: what nobody asks for is left to the cloud. */
export async function chooseIfWanted<T extends Offer>(
  question: Question<T>,
  typed?: string,
  asker?: Asker,
): Promise<T | undefined> {
  if (typed !== undefined) return offerNamed(question, typed);
  if (!asker || question.offers.length === 0) return undefined;
  asker.list(`Which ${question.noun}?`, question.offers);
  return asker.ask('Number or name, or Enter to leave it out', (answer) =>
    answer === undefined ? undefined : offerAnswered(question, answer),
  );
}

export async function chooseSome<T extends Offer>(
  question: Question<T>,
  typed?: readonly string[],
  asker?: Asker,
): Promise<T[]> {
  if (typed) return typed.map((one) => offerNamed(question, one));
  if (!asker || question.offers.length === 0) return [];
  asker.list(`Which ${question.noun}s?`, question.offers);
  return asker.ask('Numbers or names with commas between, or Enter to leave them out', (answer = '') =>
    answer.split(',').flatMap((one) => (one.trim() ? offerAnswered(question, one.trim()) : [])),
  );
}

/** A number in the list comes first, as flavors often have small numbers for ids. */
function offerAnswered<T extends Offer>(question: Question<T>, answer: string): T {
  return (/^\d+$/.test(answer) ? question.offers[Number(answer) - 1] : undefined) ?? offerNamed(question, answer);
}

function namesOf(offers: readonly Offer[]): string {
  const names = offers.slice(0, MOST_NAMED).map(({ id, name }) => quoted(name || id));
  return names.join(', ') + (offers.length > MOST_NAMED ? ` and ${offers.length - MOST_NAMED} more` : '');
}

function idsOf(offers: readonly Offer[]): string {
  return offers.map(({ id }) => id).join(', ');
}
