// Puts the report together.

showOverview();
showTimeline();
showSramMap();
timeAxis.connectButtons();
showRoofline();
showLayerTable();
fill("detail", element("h2", "No layer is selected"),
  note("Select one in any view for its source nodes, slots, tiling, descriptors and remarks."));
selection.listeners.push(showLayerDetail);
