import { createWriteStream } from 'node:fs';
import { open } from 'node:fs/promises';
import type { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import type { S3 } from '@aws-sdk/client-s3';
import { messageOf, UserError } from '../core/util/errors.js';
import { isOutage, Outage } from './outage.js';

export interface BucketAddress {
  name: string;
  /** Empty, or ends with a slash. */
  prefix: string;
  /** Where the AWS_* variables are read. */
  env: NodeJS.ProcessEnv;
  /** The most that this machine keeps of it. */
  cacheBytes: number;
}

interface BucketEntry {
  key: string;
  bytes: number;
  modifiedAt: Date;
}

/** The most of a file that is held in memory. S3's 10,000 parts then allow files of 320 GiB. */
const PART_BYTES = 32 << 20;
/** Services that want the bucket in the host name: AWS, Alibaba, Tencent and Huawei. */
const VIRTUAL_HOSTS =
  /^https?:\/\/[\w.-]+\.(amazonaws\.com(\.cn)?|aliyuncs\.com|myqcloud\.com|myhuaweicloud\.com)(:\d+)?(\/|$)/i;

/** A server of one's own seldom has a DNS name for each bucket. */
function usesPathStyle(endpoint: string | undefined, env: NodeJS.ProcessEnv): boolean {
  const stated = env.AEB_S3_PATH_STYLE?.trim().toLowerCase();
  if (stated === 'true' || stated === 'false') return stated === 'true';
  if (stated) throw new UserError('Set AEB_S3_PATH_STYLE to true or false.');
  return endpoint !== undefined && !VIRTUAL_HOSTS.test(endpoint);
}

/** Read here, since the SDK would go on to ask the network for one, and fail without it. */
async function profileRegion(env: NodeJS.ProcessEnv): Promise<string | undefined> {
  const { parseKnownFiles } = await import('@smithy/core/config');
  const files = {
    configFilepath: env.AWS_CONFIG_FILE || undefined,
    filepath: env.AWS_SHARED_CREDENTIALS_FILE || undefined,
  };
  return (await parseKnownFiles(files))[env.AWS_PROFILE || 'default']?.region;
}

export async function connect({ env }: Pick<BucketAddress, 'env'>): Promise<S3> {
  // The SDK's notice about Node releases is nothing that a user of aeb can act on.
  process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED ??= 'true';
  const { S3 } = await import('@aws-sdk/client-s3');
  const endpoint = env.AWS_ENDPOINT_URL_S3 || env.AWS_ENDPOINT_URL || undefined;
  const { AWS_ACCESS_KEY_ID: accessKeyId, AWS_SECRET_ACCESS_KEY: secretAccessKey } = env;
  const sessionToken = env.AWS_SESSION_TOKEN || undefined;
  return new S3({
    endpoint,
    forcePathStyle: usesPathStyle(endpoint, env),
    region: env.AWS_REGION || env.AWS_DEFAULT_REGION || (await profileRegion(env)) || 'us-east-1',
    followRegionRedirects: true,
    credentials: accessKeyId && secretAccessKey ? { accessKeyId, secretAccessKey, sessionToken } : undefined,
    // Many S3 servers refuse the newer checksums, and the store checks content by its hash anyway.
    requestChecksumCalculation: 'WHEN_REQUIRED',
    responseChecksumValidation: 'WHEN_REQUIRED',
    requestHandler: { connectionTimeout: 10_000, socketTimeout: 60_000 },
  });
}

function statusOf(error: unknown): number | undefined {
  return (error as { $metadata?: { httpStatusCode?: number } }).$metadata?.httpStatusCode;
}

/** Files under one prefix of an S3 bucket. Each failure is an `Outage` or a `UserError` where it can be told. */
export class Bucket {
  readonly url: string;
  private client?: Promise<S3>;

  constructor(private readonly address: BucketAddress) {
    this.url = `s3://${address.name}/${address.prefix}`;
  }

  /** Fails unless the bucket is there and these credentials may list it. */
  async check(): Promise<void> {
    await this.call((s3) => s3.listObjectsV2({ Bucket: this.address.name, Prefix: this.address.prefix, MaxKeys: 1 }));
  }

  async has(key: string): Promise<boolean> {
    // The refusal of a HEAD request has no body to say why, and a listing's has.
    const { Bucket, Key } = this.place(key);
    const { Contents } = await this.call((s3) => s3.listObjectsV2({ Bucket, Prefix: Key, MaxKeys: 1 }));
    return Contents?.[0]?.Key === Key;
  }

  /** False if there is no such file, or no such part of it. */
  download(key: string, path: string, part?: { offset: number; length: number }): Promise<boolean> {
    const Range = part && `bytes=${part.offset}-${part.offset + part.length - 1}`;
    return this.ifThere(async (s3) => {
      const { Body } = await s3.getObject({ ...this.place(key), Range });
      await pipeline(Body as Readable, createWriteStream(path));
    });
  }

  async upload(key: string, path: string): Promise<void> {
    const file = await open(path, 'r');
    try {
      const { size } = await file.stat();
      const part = async (start: number): Promise<Buffer> => {
        const bytes = Buffer.alloc(Math.min(PART_BYTES, size - start));
        await file.read(bytes, 0, bytes.length, start);
        return bytes;
      };
      await this.call(async (s3) => {
        if (size <= PART_BYTES) await s3.putObject({ ...this.place(key), Body: await part(0) });
        else await this.uploadInParts(s3, key, size, part);
      });
    } finally {
      await file.close();
    }
  }

  /** Sets the file's time to now, by copying it onto itself within the server. False if there is no such file. */
  async touch(key: string): Promise<boolean> {
    if (!(await this.has(key))) return false;
    const place = this.place(key);
    const CopySource = `${place.Bucket}/${place.Key}`.split('/').map(encodeURIComponent).join('/');
    return this.ifThere((s3) => s3.copyObject({ ...place, CopySource, MetadataDirective: 'REPLACE' }));
  }

  async remove(key: string): Promise<void> {
    await this.ifThere((s3) => s3.deleteObject(this.place(key)));
  }

  async list(folder: string): Promise<BucketEntry[]> {
    const { Bucket, Key: Prefix } = this.place(`${folder}/`);
    const entries: BucketEntry[] = [];
    let ContinuationToken: string | undefined;
    do {
      const page = await this.call((s3) => s3.listObjectsV2({ Bucket, Prefix, ContinuationToken }));
      for (const { Key = '', Size = 0, LastModified = new Date() } of page.Contents ?? []) {
        entries.push({ key: Key.slice(this.address.prefix.length), bytes: Size, modifiedAt: LastModified });
      }
      ContinuationToken = page.NextContinuationToken;
    } while (ContinuationToken);
    return entries;
  }

  private async uploadInParts(
    s3: S3,
    key: string,
    size: number,
    part: (start: number) => Promise<Buffer>,
  ): Promise<void> {
    const { UploadId } = await s3.createMultipartUpload(this.place(key));
    const upload = { ...this.place(key), UploadId };
    try {
      const Parts: { PartNumber: number; ETag?: string }[] = [];
      for (let start = 0; start < size; start += PART_BYTES) {
        const PartNumber = Parts.length + 1;
        const { ETag } = await s3.uploadPart({ ...upload, PartNumber, Body: await part(start) });
        Parts.push({ PartNumber, ETag });
      }
      await s3.completeMultipartUpload({ ...upload, MultipartUpload: { Parts } });
    } catch (error) {
      await s3.abortMultipartUpload(upload).catch(() => {});
      throw error;
    }
  }

  private place(key: string): { Bucket: string; Key: string } {
    return { Bucket: this.address.name, Key: this.address.prefix + key };
  }

  private ifThere(request: (s3: S3) => Promise<unknown>): Promise<boolean> {
    return this.call(async (s3) => {
      try {
        await request(s3);
        return true;
      } catch (error) {
        if (['NoSuchKey', 'InvalidRange'].includes((error as Error).name)) return false;
        throw error;
      }
    });
  }

  private async call<T>(request: (s3: S3) => Promise<T>): Promise<T> {
    try {
      this.client ??= connect(this.address);
      return await request(await this.client);
    } catch (error) {
      throw this.explained(error as Error);
    }
  }

  private explained(error: Error): Error {
    const { name, code } = error as NodeJS.ErrnoException;
    const status = statusOf(error) ?? 0;
    if (status >= 500 || status === 408 || status === 429 || /Timeout/.test(name) || isOutage(error)) {
      return new Outage(
        `The S3 server of ${this.url} does not answer (${code ?? name}). Check that it is up, and AWS_ENDPOINT_URL.`,
      );
    }
    if (name === 'NoSuchBucket') {
      return new UserError(`The bucket "${this.address.name}" does not exist. Create it, or correct AEB_ARTIFACTS.`);
    }
    if (name === 'CredentialsProviderError' || status === 401 || status === 403) {
      return new UserError(
        `Access to ${this.url} is refused (${name}). Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or ` +
          'AWS_PROFILE, to credentials that may list, read, write and delete there.',
      );
    }
    if (status < 300) return error;
    return new UserError(
      `${this.url} answered ${status} (${messageOf(error).slice(0, 200)}). ` +
        'Check AEB_ARTIFACTS, AWS_ENDPOINT_URL and AWS_REGION.',
    );
  }
}
