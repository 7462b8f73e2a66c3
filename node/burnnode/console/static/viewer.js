// <photo-viewer>: a photo with its overlay. Until it is zoomed, the wheel still scrolls the page.

import { Stage, takeViewControls } from "./zoom.js";

customElements.define("photo-viewer", class extends HTMLElement {
  connectedCallback() {
    const photo = this.querySelector("img");
    const show = () => {
      if (!photo.naturalWidth) return this.classList.add("unreadable");
      this.classList.add("loaded");
      const takes = (event) => event.ctrlKey || this.classList.contains("zoomed");
      const stage = new Stage(this, photo.naturalWidth / photo.naturalHeight, takes);
      this.addEventListener("dblclick", (event) => stage.zoomAt(event, 2));
    };
    photo.decode().then(show, show);
  }
});

takeViewControls();
