// systole run
#include "harness/cli/command.h"
#include "harness/report/record.h"

static sy_status execute(const sy_invocation *invocation, sy_error *error) {
  SY_AUTO(sy_run_spec) spec = {0};
  SY_TRY(sy_invocation_spec(invocation, &spec, error));
  sy_path folder;
  SY_TRY(sy_results_choose(invocation->out_dir, spec.workload->name, &folder, error));
  json_auto_t *summary = NULL;
  const sy_status status = sy_record_run(&spec, folder.text, &summary, error);
  if (!summary) return status;
  sy_results_warn_of_report(folder.text, &invocation->notices);
  sy_print_runs(invocation, summary, folder.text);
  error->message[0] = '\0';
  return status;
}

const sy_cli_command sy_run_command = {
    .name = "run",
    .help = "Simulates a workload, checks it against the golden reference, and reports",
    .examples =
        "systole run gemm --m 256 --n 768 --k 768\n"
        "systole run gemm --m 1 --n 1024 --k 1024 --array 32x32 --set dram_bytes_per_cycle=16\n"
        "systole run gemm --m 8 --n 20 --k 20 --rtl my-rtl --trace --waves all\n"
        "systole run model --model tiny-llama --tensor-parallel 2 --pipeline-parallel 2\n",
    .tables =
        SY_TABLE_LIST(&sy_machine_options, &sy_system_options, &sy_jobs_options, &sy_device_options,
                      &sy_run_options, &sy_trace_options, &sy_program_options, &sy_output_options),
    .takes_workload = true,
    .execute = execute,
};
