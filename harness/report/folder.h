// The folder that receives a run's results. They are written in a subfolder called unfinished-PID
// and moved up once they are all complete, so that a run that breaks off changes nothing.
#ifndef SY_HARNESS_REPORT_FOLDER_H
#define SY_HARNESS_REPORT_FOLDER_H

#include <dirent.h>
#include <jansson.h>

#include "base/error.h"
#include "base/files.h"
#include "base/folder_lock.h"
#include "base/notices.h"

// Makes the folder `chosen`, or if that is NULL a new one, out/NAME-DATE-TIME, and locks it. A
// folder that another process has locked is refused.
sy_status sy_results_choose(const char *chosen, const char *name, sy_path *folder, sy_error *error);

// Says so if the folder has a report, which new results have just outdated.
void sy_results_warn_of_report(const char *folder, const sy_notices *notices);

// It must stay where it is until it is closed.
typedef struct {
  sy_path folder;
  sy_path staging;      // where to write files, but no folders; empty when there is none
  DIR *listing;         // of `staging`, opened ahead because a signal handler may not allocate
  sy_folder_lock lock;  // unless sy_results_choose holds it
} sy_results;

// Makes and locks the folder too. Close the results also after a failure.
sy_status sy_results_open(sy_results *results, const char *folder, sy_error *error);
// Fails if a commit of what is staged so far could remove or move the file at `input`.
sy_status sy_results_check_input(const sy_results *results, const char *input, sy_error *error);
// Lists the files in the summary, writes it, and moves them all up. The files that an earlier
// summary lists are removed, except that a failure moves those of a good run into previous/.
// Any other file in the way is renamed to NAME.~N~, with a line in the summary's `warnings`.
sy_status sy_results_commit(sy_results *results, json_t *summary, sy_error *error);
void sy_results_close(sy_results *results);  // drops whatever was not committed

// For the end of a command, also in the handler of a signal: drops the results that are open,
// unlocks the folder of sy_results_choose, and removes that if it is new and still empty.
void sy_results_release(void);

#endif
