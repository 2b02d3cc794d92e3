#include "base/number.h"

/* Each level appends a digit to all strings of the level below. */
#define TEN(s) s "0", s "1", s "2", s "3", s "4", s "5", s "6", s "7", s "8", s "9"
#define HUNDRED(s)                                                                                 \
	TEN(s "0"), TEN(s "1"), TEN(s "2"), TEN(s "3"), TEN(s "4"), TEN(s "5"), TEN(s "6"),        \
		TEN(s "7"), TEN(s "8"), TEN(s "9")
#define THOUSAND(s)                                                                                \
	HUNDRED(s "0"), HUNDRED(s "1"), HUNDRED(s "2"), HUNDRED(s "3"), HUNDRED(s "4"),            \
		HUNDRED(s "5"), HUNDRED(s "6"), HUNDRED(s "7"), HUNDRED(s "8"), HUNDRED(s "9")
#define TEN_THOUSAND(s)                                                                            \
	THOUSAND(s "0"), THOUSAND(s "1"), THOUSAND(s "2"), THOUSAND(s "3"), THOUSAND(s "4"),       \
		THOUSAND(s "5"), THOUSAND(s "6"), THOUSAND(s "7"), THOUSAND(s "8"),                \
		THOUSAND(s "9")

const uint8_t pd_four_digits[10000][4] = { TEN_THOUSAND("") };
