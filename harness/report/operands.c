#include "harness/report/operands.h"

#include <stdio.h>

static json_t *object_in(json_t *parent, const char *key) {
  if (!json_object_get(parent, key)) json_object_set_new(parent, key, json_object());
  return json_object_get(parent, key);
}

json_t *sy_operands_json(const sy_operand_sums *sums) {
  if (sums->unknown) return json_null();
  json_t *all = json_object();
  for (int i = 0; i < SY_OPERAND_SUMS; i++) {
    const sy_sum_name name = sy_name_of_sum(i);
    json_object_set_new(object_in(object_in(all, name.memory), name.operand), name.direction,
                        json_integer((json_int_t)sums->bytes[i]));
  }
  return all;
}

sy_cell sy_operand_path(int sum) {
  const sy_sum_name name = sy_name_of_sum(sum);
  sy_cell path;
  snprintf(path.text, sizeof path.text, SY_OPERANDS_FIELD ".%s.%s.%s", name.memory, name.operand,
           name.direction);
  return path;
}
