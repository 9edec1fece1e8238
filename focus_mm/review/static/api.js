// Requests to the server. They are relative to the page, whose address holds the token.

const STOPPED =
  'The server does not answer. Your earlier changes are saved. ' +
  'Start focus-mm review again, and open its new address.';

/** Return what the server sends: JSON, or an array of rows. */
async function request(url, options) {
  let response;
  try {
    response = await fetch(url, options);
  } catch {
    throw new Error(STOPPED);
  }
  if (response.headers.get('Content-Type') === 'application/octet-stream') {
    return Array.from(new Int32Array(await response.arrayBuffer()));
  }
  const content = await response.json().catch(() => ({ error: response.statusText }));
  if (!response.ok) throw new Error(content.error);
  return content;
}

/** Parameters that are undefined or false are left out. */
export function get(what, parameters = {}) {
  const given = Object.entries(parameters).filter(
    ([, each]) => each !== undefined && each !== false,
  );
  return request(`api/${what}?${new URLSearchParams(given)}`);
}

export function post(action, content) {
  const headers = { 'Content-Type': 'application/json' };
  return request(`api/${action}`, { method: 'POST', headers, body: JSON.stringify(content) });
}

/** Return evenly spread rows, few enough for an address. */
export function sample(rows, limit = 200) {
  const step = Math.ceil(rows.length / limit);
  return rows.filter((_, place) => place % step === 0);
}
