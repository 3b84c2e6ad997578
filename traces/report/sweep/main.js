// Puts the report together.

showOverview();
showScatters();
showEffects();
showPointTable();
view.set("model", view.model);
