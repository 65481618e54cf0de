// The types that the scripts share. Only `tsc` reads this file; the payload modules in Python write what it describes.

/** @typedef {number} Picture Its row in the page's columns. */
/** @typedef {readonly Picture[] | Int32Array} Pictures */
/** @typedef {Int8Array | Uint8Array | Uint16Array | Int32Array | Float32Array | Float64Array} Column */
/** @typedef {Node | string | false | null | undefined | 0} Child */
/** @typedef {Child | Child[] | unknown[]} Content What an element may hold. Lists nest, and what is false is left out. */
/** @template E @typedef {E & { target: HTMLElement, currentTarget: HTMLElement }} On An event on an element. */
/** @typedef {Record<string, string | number>} Changes To the address. */
/** @typedef {{ left: number, top: number, width: number, height: number }} Box */

/**
 * @typedef {object} Named
 * @property {string} name
 * @property {boolean} [guess]
 * @property {"user" | "words" | "machine" | null} [source]
 * @property {{ text: string, source: string, share: number, score: number }[]} [candidates]
 */

/** @typedef {{ atom: number, usage: number, crops: number[][] }} Atom */

/**
 * @typedef {object} GroupFields
 * @property {number} id For links, and for all that people see.
 * @property {number} row In `model.nodes`.
 * @property {Group | null} parent
 * @property {Group[]} children The largest first.
 * @property {Group[]} path From the root down to itself.
 * @property {number} size
 * @property {number} hue
 * @property {boolean} subject
 * @property {Group | null} itsSubject
 * @property {number | null} stability
 * @property {string[]} [words]
 * @property {Atom[]} [atoms]
 * @property {string} [occasion]
 * @typedef {Named & GroupFields} Group A node of the tree.
 */

/**
 * @typedef {object} AttributeFields
 * @property {number} id
 * @property {number} rank
 * @property {Int8Array} strengths By picture.
 * @property {number[][]} crops
 * @property {number[]} subjects
 * @property {number} repeats
 * @property {string[]} words
 * @property {string | null} drawing
 * @typedef {Named & AttributeFields} Attribute
 */

/** @typedef {Named & { node: Group, pictures: Picture[], own?: 1 | "subject", whole?: boolean, branch?: Group }} Part */
/** @typedef {{ part: Part, box: Box, label: number, fits: boolean, counted: boolean }} Tile */

/**
 * @typedef {object} Condition What a filter asks of the pictures.
 * @property {string} text
 * @property {string} without The filter's value once this condition is removed.
 * @property {(picture: Picture) => unknown} keeps
 * @property {(picture: Picture) => number} [strength]
 * @property {(pictures: Picture[]) => string} [hint]
 * @property {string | false} [unanswered] Why `keeps` is not the whole answer.
 */

/** @typedef {{ name: string, rank: number, when?: () => boolean }} Registered */
/** @typedef {{ title: string, summary?: string, content: Content, pictures?: Picture[] }} Drawn */
/** @typedef {Registered & { label?: string | (() => string), flagged?: () => boolean, parameters?: string[], draw: (signal: AbortSignal) => Drawn }} View */
/** @typedef {Registered & { read: (value: string) => Condition[], options?: (pictures: Picture[]) => Content }} Filter */
/** @typedef {{ label: string, drawing: HTMLElement, section?: Content, first?: boolean }} Drawing */
/** @typedef {Registered & { draw: (picture: Picture) => Promise<Drawing | null> }} Overlay */
/** @typedef {Registered & { draw: (node: Group, pictures: Picture[], signal: AbortSignal) => Content }} Section */
/** @typedef {Registered & { draw: (picture: Picture) => Content }} Panel */

/** @typedef {{ revision: string, fit: string, edits: number, history: string, lastEdit: string, undone: string }} Head */
/** @typedef {{ pictures: Record<string, string[]>, nodes: any[], gone: number[], labels: string[], classNames: string[], marks: Record<string, string> }} Difference */
/** @typedef {Head & Difference & { reload?: true, added: number, followers: string[], made: number | null }} Answer */
/** @typedef {{ pictures?: Pictures, done?: string, goTo?: (answer: Answer) => string | false, node?: number, target?: number, text?: string, label?: string, history?: string }} EditFields */
/** @typedef {{ key?: string, symbol?: string, text?: string, act: () => unknown }} Command */
/** @typedef {Named & { hint?: string, pictures?: Picture[], act: () => unknown }} Choice */

/** @typedef {{ doubtful: boolean, headline: string, statements: string[] }} Verdict */
/** @typedef {{ of: string, series: Record<string, string>, draws: Record<string, Record<string, number[][]>>, settings: Record<string, unknown> }} Chain */
/** @typedef {{ label: string, attribute: number, pictures: number, share: number, share_elsewhere: number, exceptions: Picture[] }} Shortcut */

/**
 * @typedef {object} ModelFields What several scripts read. A topic's own entries are typed where they are read.
 * @property {number} revision Raised whenever the page has to be drawn again.
 * @property {string} title
 * @property {string[]} notes
 * @property {number} count
 * @property {string[]} files
 * @property {Int32Array} ids
 * @property {Int32Array} order The pictures that are not dropped, from typical to odd.
 * @property {Uint8Array} dropped
 * @property {boolean} hasTree
 * @property {Group[]} nodes Parents first.
 * @property {Int32Array} node By picture, the row of the node where it ends.
 * @property {Int32Array} nodeId
 * @property {Uint16Array} probability In thousandths, like the next two.
 * @property {Uint16Array} subjectProbability
 * @property {Uint16Array} labelProbability
 * @property {Int32Array} label Into `labels`, or -1.
 * @property {string[]} labels
 * @property {string[]} classNames
 * @property {Attribute[]} attributes
 * @property {{ pattern: string, dropped: string, fixed: Record<string, string>, stops: string[], texts: string[], kinds: number[], named: boolean, note: string, keywords: number }} search
 * @property {Int32Array} searchSteps
 * @property {Chain[]} chains
 * @property {Verdict[]} verdicts
 * @property {(picture: Picture) => boolean} [hasMoved] Since the page was loaded.
 * @property {Int32Array} [taken] In minutes since 1970.
 * @property {Head & Difference} [served]
 * @property {{ edit: (kind: string, fields?: EditFields) => Promise<Answer | null>, search: (text: string) => Omit<Condition, "text" | "without"> }} [server]
 * @typedef {ModelFields & Record<string, any>} Model
 */

/** @type {any} From vendor/d3-hierarchy.min.js. */
var d3;
