// Chooses the view for the address.

import { audit } from './audit.js';
import { devices } from './devices.js';
import { byId, fill } from './dom.js';
import { inbox } from './inbox.js';
import { watchMachine } from './machine-bar.js';
import { machineSettings } from './machine-settings.js';
import { machines } from './machines.js';
import { newSchedule } from './new-schedule.js';
import { newTask } from './new-task.js';
import { pairing } from './pairing.js';
import { isHub, machine } from './place.js';
import { session } from './session.js';
import { sessions } from './sessions.js';
import { skills } from './skills.js';
import { terminal } from './terminal.js';
import { offerTerminals, terminals } from './terminals.js';
import { onTokenChange, token } from './token.js';
import { watchWaiting } from './waiting.js';
import { work } from './work.js';

/** @import { Child } from './dom.js' */

/** @type {Map<string, (signal: AbortSignal) => Child>} A view's signal fires when it is left. */
const VIEWS = new Map(Object.entries({ sessions, new: newTask, schedule: newSchedule, inbox, work, terminals, skills, audit, devices, ...(isHub && { machines }) }));

/** The views of one thing, whose id follows the name in the address. */
const SINGLE_VIEWS = new Map(Object.entries({ sessions: session, terminals: terminal, ...(isHub && { machines: machineSettings }) }));

/** The views that are about a hub, and not about one of its machines. */
const HUB_VIEWS = ['machines', 'devices'];

let shown = new AbortController();

function route() {
  const code = new URLSearchParams(location.hash.slice(1)).get('pair');
  if (code !== null) history.replaceState(null, '', '/');
  const [, named = '', id] = location.hash.split('/');
  const hasMachine = !isHub || Boolean(machine);
  const name = hasMachine || HUB_VIEWS.includes(named) ? named : 'machines';
  const isPairing = code !== null || !token();

  shown.abort();
  const { signal } = (shown = new AbortController());
  document.querySelector('dialog')?.close();
  const single = SINGLE_VIEWS.get(name);
  const view = single && id ? () => single(id, signal) : (VIEWS.get(name) ?? sessions);
  if (!isPairing && hasMachine) watchWaiting(signal);
  if (!isPairing && hasMachine) void offerTerminals();
  if (!isPairing && machine) watchMachine(signal);
  byId('machine').hidden = isPairing || !machine || HUB_VIEWS.includes(name);
  fill(byId('main'), isPairing ? pairing(code ?? '') : view(signal));

  const links = [...byId('nav').querySelectorAll('a')];
  const current = links.find((link) => link.hash === `#/${name === 'schedule' ? 'work' : name}`) ?? links[0];
  for (const link of links) link.setAttribute('aria-current', link === current ? 'page' : 'false');
  byId('nav').hidden = isPairing;
  scrollTo(0, 0);
  document.querySelector('h1')?.focus({ preventScroll: true });
}

document.documentElement.toggleAttribute('data-machine', Boolean(machine));
history.scrollRestoration = 'manual';
addEventListener('hashchange', route);
onTokenChange(route);
route();
