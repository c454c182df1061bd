// Writes a chart's script, and runs gnuplot on it.
#include "harness/report/page/chart.h"

#include <string.h>

#include "base/files.h"
#include "base/json.h"
#include "base/process.h"
#include "harness/report/page/template.h"

sy_status sy_chart_draw(json_t *chart, const char *data_dir, const char *folder, sy_error *error) {
  // One script draws the chart twice, since the two drivers need their texts escaped differently.
  SY_AUTO(sy_text) script = {0}, text = {0};
  for (int png = 0; png < 2; png++) {
    json_object_set_new(chart, "png", json_boolean(png));
    SY_TRY(sy_template_fill(data_dir, sy_json_string_at(chart, "script"),
                            png ? SY_GNUPLOT_PNG : SY_GNUPLOT_SVG, chart, &script, error));
  }
  sy_path log, svg;
  SY_TRY(sy_write_text(folder, "chart.gp", &script, error));
  SY_TRY(sy_path_join(&log, folder, "chart.log", error));
  SY_TRY(sy_path_join(&svg, folder, "chart.svg", error));
  const char *const arguments[] = {"gnuplot", "--default-settings", "chart.gp", NULL};
  const sy_command command = {.arguments = arguments, .directory = folder, .output_path = log.text};
  int exit_code = 0;
  SY_TRY(sy_process_run(&command, &exit_code, error));
  sy_read_file(exit_code == 0 ? svg.text : log.text, SY_TEXT_FILE_LIMIT, &text, error);
  if (exit_code != 0) {
    return sy_fail(error, SY_ERROR_ENVIRONMENT, "gnuplot could not draw \"%s\":\n%s",
                   sy_json_string_at(chart, "title"), sy_text_string(&text));
  }
  // gnuplot says nothing of a full disk, so a drawing that lacks its end counts as not written.
  const char *element = strstr(sy_text_string(&text), "<svg");
  if (!element || !strstr(element, "</svg>")) {
    return sy_fail(error, SY_ERROR_ENVIRONMENT, "cannot write %s whole", svg.text);
  }
  const bool set = json_object_set_new(chart, "drawing", sy_json_text(element)) == 0;
  return set ? SY_OK : sy_out_of_memory(error);
}
