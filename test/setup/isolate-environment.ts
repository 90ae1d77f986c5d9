// Runs in every test process before its test file. Child processes inherit the resulting environment.
import { inject } from 'vitest';
import { buildLoopbackEnv } from './loopback.ts';

const env = buildLoopbackEnv(process.env, inject('emulator')?.endpoint ?? inject('rejectingEndpoint'));
for (const name of Object.keys(process.env)) if (!(name in env)) delete process.env[name];
Object.assign(process.env, env);
