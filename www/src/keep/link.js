// A project in a URL fragment: `#v1=`, then its JSON, compressed with zlib, in base64url.

import { wellFormed } from "./project.js";

/** @import { Project } from "./project.js" */

/** Longer links are cut short by mail and chat programs. */
export const LONGEST_LINK = 8000;

/**
 * @param {BlobPart} bytes
 * @param {CompressionStream | DecompressionStream} transform
 */
function pipe(bytes, transform) {
  return new Response(new Blob([bytes]).stream().pipeThrough(transform));
}

/**
 * The fragment for a project, or nothing if it would be too long.
 * @param {Project} project
 */
export async function toFragment(project) {
  const packed = pipe(JSON.stringify(wellFormed(project)), new CompressionStream("deflate"));
  const bytes = new Uint8Array(await packed.arrayBuffer());
  if ((bytes.length * 4) / 3 > LONGEST_LINK) return undefined;
  const base64 = btoa(String.fromCharCode(...bytes));
  return `#v1=${base64.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "")}`;
}

/** @param {string} fragment */
export function isLink(fragment) {
  return /^#v\d/.test(fragment);
}

/**
 * @param {string} fragment
 * @returns {Promise<Project>}
 */
export async function fromFragment(fragment) {
  const [, version, payload = ""] = /^#v(\d+)=(.*)$/.exec(fragment) ?? [];
  if (Number(version) > 1) {
    throw new Error(`This link is of version ${version}, and needs a newer gridsched.`);
  }
  const project = wellFormed(await unpack(payload).catch(() => undefined));
  if (project) return project;
  throw new Error("This link is damaged, perhaps cut short when it was copied. Ask for it again.");
}

/** @param {string} payload */
async function unpack(payload) {
  if (payload.length > LONGEST_LINK) return undefined;
  const binary = atob(payload.replaceAll("-", "+").replaceAll("_", "/"));
  const bytes = Uint8Array.from(binary, (character) => character.charCodeAt(0));
  return pipe(bytes, new DecompressionStream("deflate")).json();
}
