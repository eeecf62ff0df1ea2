// Starts the page. Each part watches the view, and draws itself when that changes.

import { wireControls } from "./controls.js";
import { wireGestures } from "./gestures.js";
import { showHeader } from "./header.js";
import { wireKeys } from "./keys.js";
import { showNotices } from "./notice-list.js";
import { showPane } from "./pane.js";
import { showProblems } from "./problem-list.js";
import { showTimeline } from "./timeline.js";
import { followAddress } from "./view.js";

showHeader();
// The controls decide which parts are on the screen, so they come before the parts that measure themselves.
wireControls();
showProblems();
showNotices();
showPane();
showTimeline();
wireGestures();
wireKeys();
addEventListener("popstate", followAddress);
