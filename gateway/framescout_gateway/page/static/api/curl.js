// A call as a command for a POSIX shell.

import { isForm } from "./http.js";
import { apiKey } from "./key.js";

const quoted = (text) => `'${text.replaceAll("'", "'\\''")}'`;

/** The key itself stays out, so that the command can be shared. */
export function curlCommand({ path, fields }) {
  const words = [`curl ${quoted(location.origin + path)}`];
  if (apiKey()) words.push('-H "Authorization: Bearer $FRAMESCOUT_API_KEY"');
  if (isForm(fields)) words.push(...Object.entries(fields).map(formOption));
  else words.push("-H 'Content-Type: application/json'", `-d ${quoted(JSON.stringify(fields))}`);
  return words.join(" \\\n  ");
}

function formOption([name, value]) {
  if (!(value instanceof File)) return `--form-string ${quoted(`${name}=${value}`)}`;
  // curl has quoting of its own, without which a comma or a semicolon would end the name.
  return `-F ${quoted(`${name}=@"${value.name.replace(/["\\]/g, "\\$&")}"`)}`;
}
