import { createHmac, randomUUID } from 'node:crypto';
import type { HttpMethods, PipelineResponse } from '@azure/core-rest-pipeline';
import { send } from './http.js';
import type { Question } from './question.js';

const API_VERSION = '2023-11-03';

export interface BlobName {
  account: string;
  container: string;
  name: string;
}

export type BlobAccess = { key: string } | { sas: string } | { token: string };

export interface BlobProperties {
  /** It changes with each write of the content or the metadata, and so with each lock that terraform takes. */
  etag: string;
  /** Milliseconds since the epoch. */
  writtenAt: number;
  /** Leased, without the metadata that terraform's `force-unlock` needs. */
  hasBareLease: boolean;
}

/** One blob, for the length of one question. */
export class BlobClient {
  constructor(
    private readonly blob: BlobName,
    private readonly storageSuffix: string,
    private readonly access: BlobAccess,
    private readonly question: Question,
    private readonly userAgent: string,
  ) {}

  async readProperties(): Promise<BlobProperties> {
    const { headers } = await this.#send('HEAD');
    return {
      etag: (headers.get('etag') ?? '').replaceAll('"', ''),
      writtenAt: Date.parse(headers.get('last-modified') ?? ''),
      hasBareLease: headers.get('x-ms-lease-status') === 'locked' && !headers.get('x-ms-meta-terraformlockid'),
    };
  }

  /** Azure refuses it if the blob no longer has that tag. */
  async breakLease(etag: string): Promise<void> {
    const headers = { 'x-ms-lease-action': 'break', 'x-ms-lease-break-period': '0', 'if-match': `"${etag}"` };
    await this.#send('PUT', 'comp=lease', headers);
  }

  /**
   * Replaces the content, and keeps the lease, the metadata and the encryption scope. Azure refuses it unless the blob
   * still has that lease.
   */
  async writeUnderLease(
    leaseId: string,
    content: Buffer,
    { takesSnapshot }: { takesSnapshot: boolean },
  ): Promise<void> {
    const lease = { 'x-ms-lease-id': leaseId };
    const { headers } = await this.#send('HEAD', '', lease);
    const kept = [...headers].filter(([name]) => /^x-ms-(?:meta-|encryption-scope$)/i.test(name));
    if (takesSnapshot) await this.#send('PUT', 'comp=snapshot', lease);
    const own = Object.fromEntries(kept.map(([name, value]) => [name.toLowerCase(), value]));
    const format = { 'x-ms-blob-type': 'BlockBlob', 'content-type': 'application/json' };
    await this.#send('PUT', '', { ...own, ...lease, ...format, 'content-length': String(content.length) }, content);
  }

  async #send(
    method: HttpMethods,
    operation = '',
    own: Record<string, string> = {},
    body?: Buffer,
  ): Promise<PipelineResponse> {
    const { blob, access } = this;
    if (!/^[a-z\d]{3,24}$/.test(blob.account)) throw new Error(`"${blob.account}" is not a storage account's name`);
    const path = `/${blob.container}/${blob.name}`.split('/').map(encodeURIComponent).join('/');
    const query = [operation, 'sas' in access ? access.sas.replace(/^\?/, '') : ''].filter(Boolean).join('&');
    const headers: Record<string, string> = {
      ...own,
      'x-ms-client-request-id': randomUUID(),
      'x-ms-date': new Date().toUTCString(),
      'x-ms-version': API_VERSION,
    };
    if ('token' in access) headers.authorization = `Bearer ${access.token}`;
    if ('key' in access) {
      const resource = [`/${blob.account}${path}`, ...(operation ? [operation.replace('=', ':')] : [])];
      headers.authorization = `SharedKey ${blob.account}:${sign(access.key, method, headers, resource)}`;
    }
    const url = `https://${blob.account}.blob.${this.storageSuffix}${path}${query && `?${query}`}`;
    const response = await send({ url, method, headers, body, userAgent: this.userAgent }, { question: this.question });
    if (response.status < 300) return response;
    const failure = { statusCode: response.status, code: response.headers.get('x-ms-error-code') };
    throw Object.assign(new Error(`the storage account ${blob.account} refused the request`), failure);
  }
}

/** Shared Key. It covers eleven standard headers by their place, of which tf sends three. */
function sign(key: string, method: string, headers: Record<string, string>, resource: string[]): string {
  const standard = ['', '', 'content-length', '', 'content-type', '', '', 'if-match', '', '', ''].map(
    (name) => headers[name] ?? '',
  );
  const azure = Object.keys(headers)
    .filter((name) => name.startsWith('x-ms-'))
    .sort()
    .map((name) => `${name}:${headers[name]}`);
  const text = [method, ...standard, ...azure, ...resource].join('\n');
  return createHmac('sha256', Buffer.from(key, 'base64')).update(text).digest('base64');
}
