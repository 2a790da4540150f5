%% Crashes in the way that its first argument names.
-module(shop).
-export([main/1, init/1, handle_call/3]).

-spec main([string()]) -> ok.
main(["match", Order]) ->
    reserve(Order) + 1;
main(["process", Order]) ->
    spawn(fun() -> reserve(Order) + 1 end),
    timer:sleep(300);
main(["server", Order]) ->
    {ok, Cart} = gen_server:start(?MODULE, [], []),
    catch gen_server:call(Cart, Order),
    timer:sleep(300).

-spec init([]) -> {ok, []}.
init(State) -> {ok, State}.

-spec handle_call(string(), term(), []) -> {reply, integer(), []}.
handle_call(Order, _From, State) -> {reply, reserve(Order) + 1, State}.

-spec reserve(string()) -> integer().
reserve(Order) ->
    {ok, Count} = application:get_env(shop, list_to_atom(Order)),
    Count.
