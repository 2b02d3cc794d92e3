// Optimised C++ with deep inlining, for scripts/bench to record. It runs until it is ended.
#include <algorithm>
#include <chrono>
#include <map>
#include <random>
#include <regex>
#include <sstream>
#include <vector>

struct Order {
	std::string customer;
	int amount;
};

static volatile long sink;

__attribute__((noinline)) static std::string write_orders(std::minstd_rand &random)
{
	std::ostringstream text;
	for (int i = 0; i < 1000; i++)
		text << "customer" << random() % 300 << " paid " << random() % 1000 << '\n';
	return text.str();
}

__attribute__((noinline)) static std::vector<Order> read_orders(const std::string &text)
{
	static const std::regex pattern("(\\w+) paid (\\d+)");
	std::vector<Order> orders;
	for (std::sregex_iterator match(text.begin(), text.end(), pattern), end; match != end;
	     ++match)
		orders.push_back({ (*match)[1], std::stoi((*match)[2]) });
	return orders;
}

__attribute__((noinline)) static void rank_customers(std::vector<Order> orders)
{
	std::map<std::string, std::vector<int>> amounts;
	std::stable_sort(orders.begin(), orders.end(),
			 [](const Order &a, const Order &b) { return a.customer < b.customer; });
	for (const Order &order : orders) {
		amounts[order.customer].push_back(order.amount);
		sink = std::chrono::steady_clock::now().time_since_epoch().count();
	}
	sink = (long)amounts.size();
}

int main()
{
	std::minstd_rand random;
	for (;;)
		rank_customers(read_orders(write_orders(random)));
}
