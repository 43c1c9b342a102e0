// Reads what other projects publish, with Keelson's own client, which retries and honours the proxy variables.
import semver from 'semver';
import { accepted, bodyOf, retrying, send, statusOf } from '../../dist/artifacts/http.js';
import { endpointAt } from '../../dist/artifacts/mirrors.js';
import { parseReference } from '../../dist/artifacts/references.js';
import { Repository } from '../../dist/artifacts/registry.js';

// A page of GitHub's releases lists every asset of each.
const LARGEST_ANSWER = 64e6;

function undefinedIfAbsent(cause) {
  if (statusOf(cause) !== 404) throw cause;
}

export class Upstream {
  #standIn;
  #texts = new Map();

  /** A stand-in server answers for `https://HOST/PATH` at `/HOST/PATH`. */
  constructor(standIn) {
    this.#standIn = standIn;
  }

  #locate(url) {
    return this.#standIn ? url.replace('https:/', this.#standIn) : url;
  }

  text(url) {
    const read = async () => `${await bodyOf(accepted(url, await send(this.#locate(url), {})), LARGEST_ANSWER)}`;
    if (!this.#texts.has(url)) this.#texts.set(url, retrying(url, {}, read));
    return this.#texts.get(url);
  }

  optionalText(url) {
    return this.text(url).catch(undefinedIfAbsent);
  }

  /** The versions among a GitHub repository's last hundred releases, newest first, without pre-releases. */
  async releases(repository) {
    const releases = JSON.parse(await this.text(`https://api.github.com/repos/${repository}/releases?per_page=100`));
    const tags = releases.filter(({ draft, prerelease }) => !draft && !prerelease).map(({ tag_name }) => tag_name);
    return semver.rsort(tags.filter((tag) => /^v\d+\.\d+\.\d+(\+|$)/.test(tag)).map((tag) => tag.slice(1)));
  }

  async hasImage(image) {
    const { registry, repository, version } = parseReference(image);
    const endpoint = endpointAt(this.#locate(`https://${registry}`));
    return Boolean(await new Repository(endpoint, repository, {}, {}).manifest(version).catch(undefinedIfAbsent));
  }
}
