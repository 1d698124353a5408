// types.js: what a result file holds. Sizes are in bytes, and times in seconds from the heap's
// creation, unless a key names another unit.

/**
 * @typedef {object} Run  One result file.
 * @property {string} name
 * @property {string} failure
 * @property {Summary} summary  What --json prints.
 * @property {Figure[]} figures
 * @property {{varied: {name: string, value: string}[], repeat: number, command: string}} [cell]
 * @property {Biography[]} biographies
 * @property {Detail | null} detail
 */

/**
 * @typedef {object} Summary
 * @property {string} workload
 * @property {string} command
 * @property {string} ending
 * @property {number} threads
 * @property {number} fibers
 * @property {number} size
 * @property {number} rate
 * @property {number} seed
 * @property {number} requests
 * @property {number} seconds
 * @property {number} uptime_seconds
 * @property {boolean} virtual_time
 * @property {number} allocated_bytes
 * @property {number} live_bytes
 * @property {Quantiles} latency_us
 * @property {GcSummary} gc
 * @property {{refills: number, outside: number, waste_percent: number, mean_size: number}} tlab
 * @property {{interval: number, samples: number, estimated_bytes: number, error_percent: number,
 *   sites: Site[]}} [sampler]
 * @property {Record<string, string | number | boolean>} settings  Those that its collector has.
 */

/**
 * @typedef {object} Traits  What kind of collector ran.
 * @property {boolean} concurrent  Otherwise each of its cycles is one pause.
 * @property {boolean} generations  Whether to tell young from old.
 */

/**
 * @typedef {{p50: number, p99: number, max: number}} Quantiles
 * @typedef {{young: number, major: number, promotion: number, degenerated: number, full: number,
 *   pauses: number, pause_ms: number, pause_us: Quantiles, assist_ms: number, stall_ms: number,
 *   causes: Record<string, Record<string, number>>}} GcSummary
 * @typedef {{samples: number, estimated_bytes: number, low_bytes: number, high_bytes: number}} Amount
 * @typedef {Amount & {type: string, live: Amount, exact_bytes?: number,
 *   frames?: {function: string, file: string, line: number}[]}} Site
 * @typedef {{name: string, label: string, unit: string, value: number | null, asked?: number}} Figure
 * @typedef {{title: string, entries: {time: number, text: string, region?: number}[]}} Biography
 */

/**
 * @typedef {object} Detail
 * @property {Timeline} timeline
 * @property {{time: number, count: number, mean: number, longest: number}[]} latency
 * @property {{names: string[], stacks: Stack[]}} profile
 */

/**
 * @typedef {object} Timeline
 * @property {{time: number, young: number, old: number, committed: number}[]} usage
 * @property {{time: number, bytes: number}[]} taken  By mutators so far, in whole regions.
 * @property {Phase[]} pauses
 * @property {Phase[]} phases  The concurrent ones.
 * @property {(Span & {thread: number, request: number})[]} stalls
 * @property {Cycle[]} cycles
 * @property {Thread[]} threads  The first few of `thread_count`.
 * @property {number} thread_count
 * @property {number} pause_slot  Only the longest pause in each such time was kept; 0 if all were.
 * @property {number} cycle_slot  Likewise.
 * @property {{regions: number, stride: number, frames: Frame[]}} map
 */

/**
 * @typedef {{start: number, duration: number}} Span
 * @typedef {Span & {cycle: number, kind: string, name: string, thread: number}} Phase
 * @typedef {Span & {number: number, kind: string, rule: string, why: string, degenerated: boolean,
 *   before: number, after: number, marked: number, copied: number, promoted: number,
 *   consumed: number, forecast: {duration: number, consumed: number} | null}} Cycle
 * @typedef {{desired: number, refills: number, outside: number, received: number,
 *   wasted: number}} TlabTotals
 * @typedef {TlabTotals & {id: number, name: string, start: number, end: number, allocated: number,
 *   assisting: number, stalled: number, tlabs: (TlabTotals & {time: number})[]}} Thread
 * @typedef {{time: number, during: string, cells: string, stride?: number}} Frame  timeline.cpp encodes the cells.
 * @typedef {{path: number[], allocated: number, live: number, exact: number}} Stack
 */
