"""The phrases that an answer to an offer is made of, in Spanish and English.

AMOUNT and DETAIL stand for the offer's own total, and for its flight, booking, day or hour.
"""

from itertools import product

Phrases = frozenset[tuple[str, ...]]


def _phrases(listing: str) -> Phrases:
    """Phrases between commas. In one, `a/b` is either word, and `a/` is optional."""
    return frozenset(
        tuple(word for word in choice if word)
        for phrase in listing.split(",")
        for choice in product(*(slot.split("/") for slot in phrase.split()))
    )


CONFIRMATIONS = _phrases("""
    yo/ lo/la/ confirmo/confirmamos/acepto/aceptamos/autorizo/autorizamos/apruebo,
    le/te/les confirmo el cambio, lo/la tomo/tomamos/quiero/compro/pago, me lo quedo/llevo,
    tomo/quiero ese/esa/este, me quedo con ese vuelo nuevo, me quedo con el nuevo,
    confirmado/confirmada/aceptado/aceptada/aprobado/autorizado, confirmar/aceptar/pagar,
    confirma/confirme/confirmen el cambio/pago, confirma/confirme, adelante, trato hecho,
    confirmalo/confirmelo/confirmenlo/confirmamelo/hazlo/hacelo/hagalo/haganlo/hagamoslo/hagale,
    cambialo/cambielo/cambienlo/cambiamelo/cambiemelo/cambiemoslo/cobralo/cobrelo/cobrenlo,
    cobramelo/cobremelo/cobrame/cobreme/cobrenme/cobra/cobre/cargalo/carguelo/pagalo/paguelo,
    procesalo/proceselo/reservalo/reservelo/reservamelo/tramitalo/tramitelo/emitelo/emitalo,
    realizalo/realicelo/gestionalo/gestionelo/apruebalo/demosle/echale/metele/mandale/hagamosle,
    procede/proceda/procedan/procedamos/proceder/continua/continuemos/continuar/prosiga/avancemos,
    sigue/siga/sigamos/tira/vamos adelante, vamos/voy con ese/eso/el, vamos a hacerlo/ello,
    quiero/deseo/quisiera/queremos confirmar/confirmarlo/proceder/continuar/pagar/pagarlo/aceptar,
    puede/puedes/podes/pueden proceder/continuar/confirmarlo/cobrar/cobrarlo/cobrarme/hacerlo,
    puede/puedes/podes/pueden cambiarlo/procesarlo, quiero el cambio, doy mi consentimiento,
    haz/hace/haga/hagan/hagamos/hazme/hagame/realiza/realice/realicen el cambio/pago/cobro/cargo,
    procesa/procese/procesen/efectua/efectue/tramita/tramite el cambio/pago/cobro/cargo,
    puede/puedes/podes/quiero/deseo hacer/realizar/procesar el cambio/pago/cobro,
    estoy/estamos/ de acuerdo con el cambio/precio/total/monto/cobro/pago,
    i/we/ hereby/ accept/confirm/approve/authorize/authorise/consent, i/we agree, im confirming,
    accepted/confirmed/approved, go right/ ahead, go for it, lets/ proceed, continue, lets/ do it,
    lets do that/this, lets go ahead/, please do, do so, make it so/happen,
    lets/ book/change/charge/pay/process/switch/rebook it, book/rebook that/me, lock it/that in,
    lets/ make/process/complete/finalize/finalise/do the change/payment/switch, put it through,
    charge me/away, charge my/the card, put it on my card, take the payment, sign me up,
    ill/i/well take it/that/DETAIL, i/we will take it/that/DETAIL, ill take the flight/ DETAIL,
    ill pay it/AMOUNT, ill pay the AMOUNT, lets/ill go with it/that/DETAIL, count me in, im in,
    you can/may proceed/charge/book, you can/may go ahead, im/ happy/ready to proceed/pay/confirm,
    id like to confirm/proceed/accept, i want to confirm/proceed/accept, its a deal,
    i would like to confirm/proceed/accept, id/i like/want to go ahead, book/charge DETAIL/AMOUNT,
    you have my approval/permission/consent, charge/pay the AMOUNT, pay now, get it done,
    me quedo con el vuelo/ DETAIL, pago los AMOUNT, tomo el vuelo/ DETAIL, voy a tomarlo/aceptar,
    lo voy a tomar, que se haga, hagamos eso, cambiemos, dale para adelante, dele, autorice el pago,
    confirmame/confirmeme el cambio, reservemelo, ill book it, book the flight, book the new flight,
    im/ all for it, im on board, id/i like/want to book/take it, i would like to book/take it,
    lets get it booked, feel free to charge/proceed, run my/the card, you have the green light,
    please charge, ill take that one, please change/switch/move me/it over, make that change,
    lets book DETAIL, confirmame/confirmeme ese vuelo, its a go
""")
"""They say what is agreed to, so they cannot be the answer to something else."""

YESES = _phrases("""
    si, sip, sep, sipi, sipo, claro/seguro/obvio que si, por supuesto que si, por supuesto,
    desde luego, afirmativo, estoy/estamos de acuerdo, estoy seguro/segura/conforme, de una, yes,
    yeah, yea, yep, yup, yeh, aye, yessir, of course, absolutely, definitely, certainly,
    affirmative, by all means, im sure, i am sure, you bet, agree/agreed
""")

ACKNOWLEDGEMENTS = _phrases("""
    ok, okay, okey, oki, okis, oka, okey dokey, okie dokie, vale, dale, va, sale, venga, orale,
    andale, listo, bueno, claro, obvio, de acuerdo, conforme, perfecto, correcto, exacto, excelente,
    genial, estupendo, fenomenal, barbaro, joya, chevere, bacan, buenisimo, hecho, vamos,
    ya po/pues/dale, va que va, sale y vale, asi es, eso es, es correcto, muy bien, ta bien/bueno,
    todo/ esta muy/ bien/perfecto, me parece muy/ bien/perfecto/genial/excelente/correcto/justo,
    me sirve/conviene/vale/funciona/late/tinca/acomoda, me va/viene/queda bien/perfecto/genial,
    sin problema/problemas, no hay problema/problemas/lio, por mi esta/ bien/perfecto, suena bien,
    sure, sure thing, for sure, alright, alrighty, all right, correct, exactly, perfect, great,
    excellent, fine, cool, awesome, brilliant, lovely, wonderful, fantastic, deal, no problem,
    very well/good, that/it/ sounds/looks good/great/fine/perfect, that/it/ works, good to go,
    sounds like a plan, that/it will work/do, thatll work/do, that/it suits me,
    thats fine/good/great/perfect/correct/right/acceptable, its good/great/perfect/correct,
    that/it is fine/good/great/perfect/correct/right/acceptable, thatd be great/perfect/fine,
    that would be great/perfect/fine, im ok/okay/fine/happy/good with that/it/AMOUNT,
    AMOUNT/DETAIL is fine/good/great/perfect/ok/okay/acceptable, AMOUNT/DETAIL works,
    the price/total is fine/good/ok/okay/acceptable, fine by me, fair enough, okeydoke, righto,
    me parece, sale pues, vale pues, de diez, de lujo, de pelos, arre, simon que si, super, regio,
    me parece bien el precio/total/cambio/horario, esta bien el precio/total/cambio/horario
""")
"""People also say these to show that they have heard."""

REQUESTS = _phrases("""
    quiero/quisiera/deseo/necesito/queremos cambiar/cambiarlo/cambiarme/mover/moverlo/viajar/volar,
    me gustaria cambiar/cambiarlo, cambia/cambie/cambiame/cambieme/mueve/mueva/pasame/paseme,
    mejor/quiero/prefiero el vuelo/ DETAIL, i/we do/still/ want/need to change/move/switch/fly,
    id like to change/move/switch/fly, i would like to change/move/switch/fly,
    i do/still/ want the change, i want/prefer DETAIL, change/move/switch/rebook my/me/the/to,
    move it, put me on
""")
"""They ask for the change, as the message before the offer did, and do not accept its price."""

COURTESIES = _phrases("""
    por favor, porfavor, porfa, porfis, muchas/mil/muchisimas/ gracias, muy amable, hola, buenas,
    por su/tu/la ayuda/atencion/gestion, por todo, for your/the help, for everything, well, so,
    mire/mira/oye/oiga, lady/man/dude/buddy, have a good/great/nice day, que tenga buen dia,
    se/te lo agradezco, buenos dias, buen dia, saludos, buenas tardes/noches,
    senor/senora/senorita/joven/caballero/amigo/amiga, pues, entonces, ahora,
    che/po/pe/parce/parcero/pana/wey/guey/mae/tio/hombre/hermano/compa, ahora mismo, de una vez,
    nomas, cuanto antes, con gusto, please, pls, plz, kindly, many/ thanks, thanks a lot/million,
    thanks so/very much, thx, ty, thank you, thank you very/so much, i/ appreciate it,
    much appreciated, cheers, sir/maam/madam/mate, hi/hello/hey there/,
    good morning/afternoon/evening, then, now, right away/now, asap, oh/ah,
    im/ so/ sorry/apologies for/about the/my late/slow/delayed reply/response/answer,
    im/ so/ sorry/apologies for/about the/my delay/wait, im/ sorry to keep you waiting,
    thanks for waiting, thanks for your patience, thank you for waiting,
    thank you for your patience, gracias por esperar, gracias por la/su/tu espera/paciencia,
    perdon/perdona/perdone/disculpa/disculpe/disculpen/disculpas por/ la demora/tardanza/espera,
    perdon/perdona/perdone/disculpa/disculpe/disculpen/disculpas por/ el retraso/atraso
""")

SUBJECTS = _phrases("""
    con/ el/ese/este cambio, con el/ese/este pago/cobro/cargo, con/ la/esa oferta/cotizacion,
    con eso, con/ ese vuelo, ese mismo, with it/that, for/to/by/with me, that one, para mi,
    with the/that/this flight/ change/payment/charge/offer, that flight,
    con/de/por/ el/los/ AMOUNT/DETAIL, el vuelo DETAIL, al/del DETAIL,
    with/of/for/to/on/ the/ flight/ AMOUNT/DETAIL, its/thats ok/okay/alright, its fine, all good,
    todo bien/correcto, asi esta perfecto, the/that flight/ DETAIL, the DETAIL one/flight,
    el de las DETAIL, el del DETAIL, el vuelo del DETAIL, simon, got it, understood, entendido
""")
"""They may stand beside an answer, and are none by themselves."""

RESTATING = _phrases("""
    el/la/los/las/lo/al/del/de/a/en/con/por/para/y/que/mi/me/ese/esa/este/esta/eso/mismo/misma,
    cambio/vuelo/reserva/pasaje/boleto/billete/tiquete/pago/cobro/cargo/precio/total/monto/importe,
    oferta/cotizacion/opcion/propuesta/tarjeta/credito/debito/registrada/nuevo/nueva/dia/fecha,
    horario/penalidad/diferencia/tarifa/condiciones/todo/bien/indicado/propuesto/ofrecido,
    quiero/deseo/puede/puedes/podes/pueden/hacer/hacerlo/realizar/procesar/cambiar/cambiarlo,
    cobrar/cargar/cargue/carga/reservar/reserve/pagarlo/tomo/seguir/gusta/encanta/interesa,
    es perfecto/ideal, ese es, the/my/that/this/it/me/us/to/for/on/at/of/with/and/one/new/same,
    change/flight/booking/reservation/ticket/payment/charge/price/total/amount/fee/cost/offer,
    quote/option/card/credit/debit/date/day/fare/difference/penalty/terms/book/pay/take/use/make,
    process/switch/move/rebook/update/bill/ahead/indeed/good/everything, on file,
    i do/am/will/would, i/id want/like/love, you can/may, ill/lets, thats the one, thats it,
    thats what i want, is fine/good/great/perfect/ok/okay/correct/acceptable, as quoted/offered,
    no worries, AMOUNT/DETAIL, me quedo con ese/esa/este, de siempre, todos los cargos,
    por el cambio, ya/nomas/yo/le/les/su/tu/lista/favor,
    totalmente/completamente/definitivamente/perfectamente, exactamente/efectivamente/seguro/segura,
    asi lo quiero, es lo que quiero/necesito/buscaba, es justo lo que quiero/necesito/buscaba,
    necesito/realizarlo/cambiarme/moverme/modificacion,
    modificar/modifique/modifica/gestionar/efectuar/tramitar/aplicar/aplique/emitir/emita/usar/usa,
    mencionado/cotizado/sugerido/recomendado, que me ofrece/ofreces/ofrecio/propone/propones/dice,
    que me indica/indico/dijo/dijiste/recomienda, sin duda/dudas, no hay drama, operacion/compra,
    transaccion/solicitud/itinerario/salida/valor/costo/coste/tarjetas/guardada/cuenta/adicional,
    totally/completely/really/just/fully/perfectly/over/through/along/away/all/your/our/we/in,
    you quoted/offered/suggested/mentioned/proposed/recommended/found, as proposed/described,
    quoted/proposed/suggested/saved/usual/extra/additional/full/itinerary/transaction/purchase,
    rebooking/departure/departing/leaving/charges/fees/finalize/finalise/complete/apply/get/done,
    thats exactly/just/ what i want/need/wanted/needed, no doubt, without a doubt, im happy/ready,
    i am happy/ready, im/am ok/okay/fine/good with, suits me, go with, i understand, works, i need
""")
"""After a yes or a request, these only say the offer again."""

NOES = _phrases("""
    no, nop, nope, nah, negativo, mejor no, ahora/todavia/aun no, por ahora no, claro que no,
    para nada, de ninguna manera, ni hablar, no lo/la/ quiero/acepto/confirmo/autorizo,
    ya no quiero, no quiero cambiar/cambiarlo/pagar, no quiero hacer el cambio, no estoy de acuerdo,
    no me interesa/sirve/conviene, no lo cambies/cambie/hagas/haga,
    cancela/cancele/cancelar/cancelo, cancelalo, lo/ rechazo,
    mejor/ dejalo/dejelo/dejemoslo/olvidalo asi/, prefiero no cambiar/cambiarlo/,
    es muy/demasiado caro, muy/demasiado caro, me quedo con mi vuelo actual/, not now, no way,
    absolutely not, not interested, im not interested, i/ decline/refuse/reject, cancel, never mind,
    nevermind, forget/leave it, dont, dont do/change it, do not, do not do/change it, id rather not,
    i dont want/accept/agree/confirm, i do not want/accept/agree/confirm, i dont want to change,
    its/thats/ too expensive, ill/ keep my current/ flight, ive/i changed my mind
""")
