// Calls to the server. Addresses are relative, and so carry the token. A refusal is thrown.

export class Refusal extends Error {}

export const STOPPED = "The workbench does not answer.";

async function post(address, values) {
  try {
    const response = await fetch(address, { method: "POST", body: JSON.stringify(values) });
    const about = response.headers.get("About");
    return about ? { about: JSON.parse(about), bytes: await response.arrayBuffer() } : await response.json();
  } catch {
    return { refusal: STOPPED };
  }
}

export async function call(address, values = {}) {
  const reply = await post(address, values);
  if (reply.refusal) throw new Refusal(reply.refusal);
  return reply;
}

export const ask = async (name, values) => (await call(`api/${name}`, values)).answer;

/** Return the message of a refusal, and throw any other error on. */
export function refused(error) {
  if (error instanceof Refusal) return error.message;
  throw error;
}
