// Spends its time in functions whose names are mangled.
#include <ctime>

static volatile unsigned long total;

namespace shapes
{
template <class T> struct Grid {
	__attribute__((noinline)) Grid()
	{
		for (T i = 0; i < 100000; i++)
			total = total + i;
	}

	__attribute__((noinline)) void operator()(T count, const char *) const
	{
		for (T i = 0; i < count; i++)
			total = total + i;
	}
};
} // namespace shapes

int main()
{
	while (std::clock() < CLOCKS_PER_SEC / 20)
		shapes::Grid<long>()(100000, "");
}
