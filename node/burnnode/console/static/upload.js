// Names the chosen photos, and refuses too many before they travel.

const form = document.getElementById("upload");
const input = form.elements.photos;
const { maxPhotos, maxMegabytes } = form.dataset;

input.addEventListener("change", () => {
  const photos = [...input.files];
  const megabytes = photos.reduce((sum, photo) => sum + photo.size, 0) / 1e6;
  const fits = photos.length <= maxPhotos && megabytes < maxMegabytes;
  input.setCustomValidity(fits ? "" : `Choose up to ${maxPhotos} photos, and ${maxMegabytes} MB in all.`);
  input.reportValidity();
  form.querySelector("output").value = photos.map((photo) => photo.name).join(", ");
});

for (const type of ["dragenter", "dragleave", "drop"]) {
  input.addEventListener(type, () => input.parentElement.classList.toggle("over", type === "dragenter"));
}

form.addEventListener("submit", () => (form.querySelector("button").textContent = "Uploading…"));
