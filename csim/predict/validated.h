// The hash of the RTL that the predictor last agreed with. `make validate-predictor` writes it.
#define SY_PREDICTOR_RTL_HASH "9d47057bbb2434d65c8a788bced309bb"
