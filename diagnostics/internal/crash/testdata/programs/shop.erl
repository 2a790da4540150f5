%% Crashes in the way that its first argument names.
-module(shop).
-export([main/1, init/1, handle_call/3, log/2]).

-spec main([string()]) -> ok.
main(["match", Order]) ->
    reserve(Order) + 1;
main(["process", Order]) ->
    ok = logger:add_handler(waiter, ?MODULE, #{config => self()}),
    spawn(fun() -> reserve(Order) + 1 end),
    receive logged -> sys:get_state(logger_proxy) end,
    logger_std_h:filesync(default);
main(["server", Order]) ->
    {ok, Cart} = gen_server:start(?MODULE, [], []),
    catch gen_server:call(Cart, Order),
    logger_std_h:filesync(default).

%% Tells the main process that the runtime has reported the other one's crash.
-spec log(map(), map()) -> logged.
log(_Event, #{config := Main}) -> Main ! logged.

-spec init([]) -> {ok, []}.
init(State) -> {ok, State}.

-spec handle_call(string(), term(), []) -> {reply, integer(), []}.
handle_call(Order, _From, State) -> {reply, reserve(Order) + 1, State}.

-spec reserve(string()) -> integer().
reserve(Order) ->
    {ok, Count} = application:get_env(shop, list_to_atom(Order)),
    Count.
