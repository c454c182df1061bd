// Writes a chart's script, and runs gnuplot on it.
#include "harness/report/page/chart.h"

#include <string.h>

#include "base/files.h"
#include "base/json.h"
#include "base/process.h"
#include "harness/report/page/template.h"

// One script draws the chart twice, since the two drivers need their texts escaped differently.
static sy_status write_script(json_t *chart, const char *data_dir, const char *folder,
                              sy_error *error) {
  sy_path path;
  sy_text script = {0};
  sy_status status = sy_path_join(&path, folder, "chart.gp", error);
  for (int png = 0; png < 2 && status == SY_OK; png++) {
    json_object_set_new(chart, "png", json_boolean(png));
    status = sy_template_fill(data_dir, sy_json_string_at(chart, "script"),
                              png ? SY_GNUPLOT_PNG : SY_GNUPLOT_SVG, chart, &script, error);
  }
  if (status == SY_OK) status = sy_write_file(path.text, script.data, script.length, error);
  sy_text_free(&script);
  return status;
}

sy_status sy_chart_draw(json_t *chart, const char *data_dir, const char *folder, sy_error *error) {
  sy_path log, svg;
  SY_TRY(write_script(chart, data_dir, folder, error));
  SY_TRY(sy_path_join(&log, folder, "chart.log", error));
  SY_TRY(sy_path_join(&svg, folder, "chart.svg", error));
  const char *const arguments[] = {"gnuplot", "--default-settings", "chart.gp", NULL};
  const sy_command command = {.arguments = arguments, .directory = folder, .output_path = log.text};
  int exit_code = 0;
  SY_TRY(sy_process_run(&command, &exit_code, error));
  sy_text text = {0};
  sy_read_file(exit_code == 0 ? svg.text : log.text, SY_TEXT_FILE_LIMIT, &text, error);
  // gnuplot says nothing of a full disk, so a drawing that lacks its end counts as not written.
  const char *element = strstr(sy_text_string(&text), "<svg");
  sy_status status = SY_OK;
  if (exit_code != 0) {
    status = sy_fail(error, SY_ERROR_ENVIRONMENT, "gnuplot could not draw \"%s\":\n%s",
                     sy_json_string_at(chart, "title"), sy_text_string(&text));
  } else if (!element || !strstr(element, "</svg>")) {
    status = sy_fail(error, SY_ERROR_ENVIRONMENT, "cannot write %s whole", svg.text);
  } else if (json_object_set_new(chart, "drawing", sy_json_text(element)) != 0) {
    status = sy_out_of_memory(error);
  }
  sy_text_free(&text);
  return status;
}
