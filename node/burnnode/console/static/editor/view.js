// What lies over the photo: outlines, zones, the analyzer's regions and the scale line.

import { ink, Sheet } from "./sheet.js";
import { NO_ZONE, OUTSIDE } from "./steps.js";

const TISSUE_TINTS = [ink([0, 0, 0], 110), ink([255, 214, 10], 70)]; // background, skin
const BORDER = ink([255, 255, 255], 110);
const RIM = ink([20, 20, 20], 190); // sets a zone's lines off from a wound of their colour
const POINTED_AT = ink([255, 255, 255]);

const element = (id) => document.getElementById(id);

export class View {
  #shown = {};

  constructor(stage, setup, regions) {
    Object.assign(this, { stage, setup, regions });
    const names = ["regions", "pointed", "tints", "outlines"];
    this.sheets = Object.fromEntries(names.map((name) => [name, new Sheet(element(name), stage)]));
    stage.viewport.addEventListener("layout", () => this.show({}));
  }

  /** Takes any of a state's fields, the `wound`'s label, `showsTissues`, and the region that is `pointedAt`. */
  show(changes) {
    Object.assign(this.#shown, changes);
    this.pending ??= requestAnimationFrame(() => {
      this.pending = null;
      if (this.#shown.layers && this.stage.viewport.isConnected) this.#draw();
    });
  }

  #draw() {
    const { layers, wound, line } = this.#shown;
    element("line").setAttribute("d", line ? `M${line.start} L${line.end}` : "");
    const looks = this.setup.layers.map((layer) => this.#lookOf(layer)).reverse(); // the first lies on top
    this.sheets.tints.update([layers, wound], (sheet) => looks.forEach(({ grid, inks }) => sheet.fill(grid, inks)));
    this.sheets.outlines.update([layers, wound], (sheet) => {
      for (const { grid, inks, zoneInks, hatching } of looks) {
        if (zoneInks.length) {
          const rims = zoneInks.map(() => RIM);
          sheet.hatch(grid, rims, hatching, 1);
          sheet.trace(grid, 3, (value) => rims[value]);
          sheet.hatch(grid, zoneInks, hatching);
          sheet.trace(grid, 2, (value) => zoneInks[value]);
        }
        sheet.trace(grid, 2, (value) => value === OUTSIDE && inks[NO_ZONE]);
      }
    });
    if (this.regions) this.#drawRegions();
  }

  #lookOf({ label, colour }) {
    const { layers, wound } = this.#shown;
    const isWound = label === this.setup.wound;
    const own = ink(isWound ? this.setup.woundColours[wound] : colour);
    const look = { grid: layers.get(label), inks: [0, own], zoneInks: [], hatching: [] };
    for (const zone of isWound ? this.setup.zones : []) {
      look.hatching[zone.value] = zone.hatching;
      look.inks[zone.value] = wound === "Burn" ? (look.zoneInks[zone.value] = ink(zone.colour)) : own;
    }
    return look;
  }

  #drawRegions() {
    const { tissues, showsTissues, pointedAt } = this.#shown;
    this.sheets.regions.update([showsTissues && tissues], (sheet) => {
      if (showsTissues) sheet.fill(this.regions, tissues.map((tissue) => TISSUE_TINTS[tissue]));
      sheet.trace(this.regions, 1, (value, neighbour) => value > neighbour && BORDER);
    });
    this.sheets.pointed.update([pointedAt], (sheet) => {
      if (pointedAt !== undefined) sheet.trace(this.regions, 2, (value) => value === pointedAt && POINTED_AT);
    });
  }
}
