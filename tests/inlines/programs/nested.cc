// As nested.c, with names that are mangled and names that gcc leaves plain.
#define INLINE inline __attribute__((always_inline))

volatile int sink;

namespace shapes
{
template <typename T> struct Box {
	static INLINE void fill()
	{
		sink = 0x5eed;
	}
};
} // namespace shapes

namespace
{
struct Hidden {
	static INLINE void pass()
	{
		sink = 1;
		shapes::Box<int>::fill();
	}
};
} // namespace

extern "C" __attribute__((noinline)) void real()
{
	auto lambda = []() __attribute__((always_inline))
	{
		Hidden::pass();
	};
	lambda();
}

int main()
{
	real();
	sink = 3;
}
