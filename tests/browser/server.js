// The real program, on a free port of loopback.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';

export class Server {
  constructor(database, { options = [], basePath = '', env = {} } = {}) {
    this.options = ['--db', database, ...options, ...(basePath ? ['--base-path', basePath] : [])];
    this.basePath = basePath;
    this.env = env;
    this.address = '127.0.0.1:0';
  }

  /** After `stop`, it comes back at the same address. */
  async start() {
    const command = ['serve', '--listen', this.address, ...this.options];
    this.process = spawn(process.env.RUNLEDGER_BINARY, command, {
      env: this.env,
      stdio: ['ignore', 'ignore', 'pipe'],
    });
    this.exited = once(this.process, 'exit');
    let log = '';
    this.address = await new Promise((resolve, reject) => {
      this.exited.then(() => reject(new Error(`the server exited: ${log}`)), reject);
      this.process.stderr.on('data', (text) => {
        const [, address] = /listening on http:\/\/([\d.:]+).*\n/.exec((log += text)) ?? [];
        if (address) resolve(address);
      });
    });
    this.url = `http://${this.address}${this.basePath}/`;
    return this;
  }

  async stop() {
    this.process.kill();
    await this.exited;
  }

  async call(method, path, body) {
    const token = this.env.RUNLEDGER_WRITE_TOKEN;
    const reply = await fetch(`${this.url}api/v1/${path}`, {
      method,
      headers: token && { Authorization: `Bearer ${token}` },
      body: typeof body === 'object' ? JSON.stringify(body) : body,
    });
    const answer = await reply.json();
    assert.ok(reply.ok, `${method} ${path}: ${answer.detail}`);
    return answer;
  }

  get(path) {
    return this.call('GET', path);
  }

  async first(path) {
    const { items } = await this.get(`${path}&limit=1`);
    assert.equal(items.length, 1, `nothing at ${path}`);
    return items[0];
  }
}
