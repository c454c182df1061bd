// Arrays that grow, and variables that free themselves.
//
//   SY_ARRAY(int) list = {0};
//   SY_TRY(SY_PUSH(&list, 7, error));
//   free(list.items);
#ifndef SY_BASE_ARRAY_H
#define SY_BASE_ARRAY_H

#include <stddef.h>

#include "base/error.h"

#define SY_ARRAY(type)      \
  struct {                  \
    type *items;            \
    size_t count, capacity; \
  }

// Makes room for `needed` items. `items` is the address of the pointer to them, which may move.
// A failure leaves the array as it was.
sy_status sy_reserve(void *items, size_t *capacity, size_t needed, size_t item_bytes,
                     sy_error *error);

#define SY_RESERVE(array, needed, error) \
  sy_reserve((void *)&(array)->items, &(array)->capacity, needed, sizeof(array)->items[0], error)

// Appends a value and yields a status. It evaluates `array` more than once.
#define SY_PUSH(array, value, error)                         \
  (SY_RESERVE(array, (array)->count + 1, error) == SY_OK     \
       ? ((array)->items[(array)->count++] = (value), SY_OK) \
       : SY_ERROR_ENVIRONMENT)

// Declare a variable that TYPE_free or TYPE_close is given when its scope ends, so that SY_TRY may
// return early. It must have an initializer. Jansson's json_auto_t does the same for a json_t.
#define SY_AUTO(type) __attribute__((cleanup(type##_free))) type
#define SY_AUTO_CLOSE(type) __attribute__((cleanup(type##_close))) type

#endif
