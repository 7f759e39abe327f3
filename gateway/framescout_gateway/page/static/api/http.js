// Sends calls. A call is {method, path, fields}: a form if a field is a file, and JSON otherwise.

import { apiKey } from "./key.js";

const UNREACHABLE = "The server does not answer. Check that it is running, then try again.";

/** Announces "unauthorized" when the server wants a key, and "library" when a video came or changed. */
export const events = new EventTarget();

export const isForm = (fields) => Object.values(fields).some((value) => value instanceof File);

export async function send(call, signal) {
  const reply = await request(call, signal);
  return reply.status === 204 ? null : reply.json();
}

export const download = async (path, signal) => (await request({ path }, signal)).blob();

/** Like `send`, for a form. Only XMLHttpRequest tells how much of a body has gone. */
export function upload({ method, path, fields }, signal, onProgress) {
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    const xhr = new XMLHttpRequest();
    xhr.open(method, path);
    xhr.responseType = "json";
    for (const header of Object.entries(authorization())) xhr.setRequestHeader(...header);
    xhr.upload.onprogress = ({ loaded, total }) => onProgress(loaded / total);
    xhr.onload = () => (xhr.status < 300 ? resolve(xhr.response) : reject(refusal(xhr.status, xhr.response)));
    xhr.onerror = () => reject(new Error("The upload broke off. Check the connection and the size limit."));
    xhr.onabort = () => reject(signal.reason);
    signal.addEventListener("abort", () => xhr.abort());
    xhr.send(formOf(fields));
  });
}

async function request({ method = "GET", path, fields }, signal) {
  const options = { method, signal, headers: authorization() };
  if (fields && isForm(fields)) {
    options.body = formOf(fields);
  } else if (fields) {
    options.body = JSON.stringify(fields);
    options.headers["Content-Type"] = "application/json";
  }
  const reply = await fetch(path, options).catch((error) => {
    throw signal?.aborted ? error : new Error(UNREACHABLE);
  });
  if (!reply.ok) throw refusal(reply.status, await reply.json().catch(() => null));
  return reply;
}

const authorization = () => (apiKey() ? { Authorization: `Bearer ${apiKey()}` } : {});

function formOf(fields) {
  const form = new FormData();
  for (const field of Object.entries(fields)) form.append(...field);
  return form;
}

/** A proxy in front of the server may refuse with something other than a problem document. */
function refusal(status, problem) {
  if (status === 401) events.dispatchEvent(new Event("unauthorized"));
  const error = new Error(problem?.detail ?? `The server answered with status ${status}. Try again soon.`);
  return Object.assign(error, { status });
}
