// From the bytes of files, ZIP files and gzip files to named texts.

import { Gunzip, unzipSync } from "fflate";
import { checkCount, isHidden } from "../edit/files.js";

const MOST_BYTES = 256e6;
/** Deflate makes at most 1,032 bytes of one, so the limit is noticed before memory runs out. */
const GZIP_STEP_BYTES = 2 ** 15;

/**
 * @param {File[]} files
 * @returns {Promise<[name: string, text: string][]>}
 */
export async function unpack(files) {
  let total = 0;
  /** @param {number} bytes */
  const count = (bytes) => {
    if ((total += bytes) <= MOST_BYTES) return true;
    throw new Error(`the page takes ${MOST_BYTES / 1e6} MB at once; use the command line`);
  };
  /** @param {import("fflate").UnzipFileInfo} entry */
  const filter = ({ name, originalSize }) =>
    !name.endsWith("/") && !isHidden(name) && count(originalSize);
  /** @type {[string, string][]} */
  const texts = [];
  for (const file of files) {
    try {
      count(file.size);
      const bytes = new Uint8Array(await file.arrayBuffer());
      const isZip = /\.zip$/i.test(file.name);
      const entries = isZip ? unzipSync(bytes, { filter }) : { [file.name]: bytes };
      for (const [name, content] of Object.entries(entries)) {
        texts.push([name.replaceAll("\\", "/"), decode(await gunzipped(content, count))]);
      }
    } catch (error) {
      throw new Error(`${file.name} cannot be read: ${/** @type {Error} */ (error).message}.`);
    }
    checkCount(texts.length);
  }
  return texts;
}

/** @param {Uint8Array} bytes @param {(bytes: number) => unknown} count */
async function gunzipped(bytes, count) {
  if (bytes[0] !== 0x1f || bytes[1] !== 0x8b) return bytes;
  /** @type {BlobPart[]} */
  const parts = [];
  const stream = new Gunzip((part) => {
    count(part.length);
    parts.push(part.slice());
  });
  for (let at = 0; at < bytes.length; at += GZIP_STEP_BYTES) {
    stream.push(bytes.subarray(at, at + GZIP_STEP_BYTES), at + GZIP_STEP_BYTES >= bytes.length);
  }
  return new Uint8Array(await new Blob(parts).arrayBuffer());
}

/** As the command does: UTF-16 after its byte order mark, and otherwise UTF-8. @param {Uint8Array} bytes */
function decode(bytes) {
  const mark = (bytes[0] << 8) | bytes[1];
  const encoding = mark === 0xfffe ? "utf-16le" : mark === 0xfeff ? "utf-16be" : "utf-8";
  return new TextDecoder(encoding).decode(bytes);
}
