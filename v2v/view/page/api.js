// Questions to the server.

/** The server answered, and said what is wrong. Any other failure means that it has gone. */
export class Refusal extends Error {}

export async function ask(what, terms = {}) {
  const given = Object.entries(terms).filter(([, value]) => value !== null && value !== undefined);
  const response = await fetch(`api/${what}?${new URLSearchParams(given)}`);
  const answer = await response.json();
  if (!response.ok) throw new Refusal(answer.error);
  return answer;
}

export const sleep = (ms) => new Promise((wake) => setTimeout(wake, ms));

function records({ total, ...columns }) {
  const names = Object.keys(columns);
  return columns.name.map((_, index) => {
    const record = {};
    for (const name of names) record[name] = columns[name][index];
    return record;
  });
}

/** The run at one time. Its vehicles and claims become `marks`, by a key that lasts. */
export async function askMoment(terms) {
  const moment = await ask("moment", terms);
  moment.marks = new Map();
  for (const one of records(moment.vehicles)) {
    one.key = `v ${one.name}`;
    moment.marks.set(one.key, one);
  }
  for (const one of records(moment.claims)) {
    Object.assign(one, {
      key: `c ${one.name} ${one.sender}`,
      role: one.attack ? "ghost" : "claim",
    });
    moment.marks.set(one.key, one);
  }
  moment.own = moment.marks.get(`v ${terms.local}`);
  return moment;
}
