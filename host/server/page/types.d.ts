// Short names for what `api.d.ts` declares. `npm run types` writes that file from `../openapi.json`.

import type { components, paths } from './api.js';

type Schemas = components['schemas'];

export type About = Schemas['About'];
export type Approval = Schemas['Approval'];
export type AuditEntry = Schemas['AuditEntry'];
export type Connection = Schemas['Connection'];
export type Decision = Schemas['Decision'];
export type Denial = Schemas['Denial'];
export type Device = Schemas['Device'];
export type Effect = Schemas['Effect'];
export type Heard = Schemas['Heard'];
export type Lasting = Schemas['Lasting'];
export type Machine = Schemas['Machine'];
export type MarkdownStep = Schemas['MarkdownStep'];
export type Mode = Schemas['Mode'];
export type Pool = Schemas['Pool'];
export type Preview = Schemas['Preview'];
export type Schedule = Schemas['Schedule'];
export type Scope = Schemas['Scope'];
export type SessionInfo = Schemas['SessionInfo'];
export type Share = Schemas['Share'];
export type Skill = Schemas['Skill'];
export type Span = Schemas['Span'];
export type Printed = Schemas['Printed'];
export type TerminalInfo = Schemas['TerminalInfo'];
export type Ticket = Schemas['Ticket'];
export type Waiting = Schemas['Waiting'];

// The generator drops what stands beside a `$ref`, which for these two events is the tag.
type Tagged<E> = E extends Schemas['Start']
  ? E & { event: 'start' }
  : E extends Schemas['Reply']
    ? E & { event: 'reply' }
    : E;
export type Entry = Tagged<Schemas['Entry']>;
export type EventOf<Name extends Entry['event']> = Extract<Entry, { event: Name }>;

export type Path = keyof paths;
export type Method<P extends Path> = {
  [M in 'get' | 'post' | 'put' | 'delete']: paths[P][M] extends { responses: unknown } ? M : never;
}['get' | 'post' | 'put' | 'delete'];

type Json<T> = { content: { 'application/json': T } };

export type Input<P extends Path, M extends Method<P>> = {
  id?: string | number;
  query?: paths[P][M] extends { parameters: { query?: infer Query } } ? Query : never;
  body?: paths[P][M] extends { requestBody: Json<infer Body> } ? Body : Blob;
  signal?: AbortSignal;
};

export type Output<P extends Path, M extends Method<P>> = paths[P][M] extends { responses: { 200: Json<infer Body> } }
  ? Body
  : undefined;
